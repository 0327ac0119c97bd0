"""Open the link that a visitor came by, and make one for the run on the page."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import streamlit as st

from onepix_core.attacks.examples import Example, examples
from onepix_core.attacks.links import TRACKING, link_query, read_link
from onepix_core.errors import unknown
from onepix_core.models.registry import DEFAULT_MODEL, MODELS, OFFERED, built_in_name
from onepix_core.ui.hosting import HOST, MAX_TRIES
from onepix_core.ui.parts.attack_settings import MAX_EDITS, MAX_SECONDS, MAX_SEED, MAX_SIZE
from onepix_core.ui.parts.choice import use_example
from onepix_core.ui.parts.controls import CONTROLS
from onepix_core.ui.parts.runs import Run
from onepix_core.ui.work import model_store
from onepix_core.ui.work.visitor import on_loopback

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

NO_UPLOADS = (
    "A link never carries a picture of your own, so this one has the settings only. "
    "To share the run itself, send its file."
)


def follow_link() -> None:
    """Before any widget is drawn. A link with a problem sets what it can, and runs nothing."""
    query = {key: st.query_params.get_all(key) for key in st.query_params if not key.startswith(TRACKING)}
    if not query or query == st.session_state.get("followed"):
        return
    ranges = {
        "pixels": (1, MAX_EDITS),
        "size": (1, MAX_SIZE),
        "budget": (1, MAX_TRIES()),
        "seed": (0, MAX_SEED),
        "time_limit": (0.1, MAX_SECONDS),
    }
    link = read_link(query, ranges, CONTROLS)
    model = link.model or DEFAULT_MODEL
    model = model if model in OFFERED else built_in_name(model) or model
    if not model_store.may_load(model):
        link.problems.append(str(unknown("model", model[:100], [*OFFERED, *MODELS])))
        model = DEFAULT_MODEL
    time_limit = link.numbers.pop("time_limit", None)
    sample = link.image or examples().get(model, examples()[DEFAULT_MODEL]).sample
    numbers = {"pixels": 1, "size": 1, "budget": 500, "seed": 0} | link.numbers
    use_example(model, Example(sample=sample, optimizer=link.optimizer.name, **numbers), link.optimizer)
    st.session_state.update(
        followed=query,
        time_limit=time_limit,
        fewest=link.fewest,
        hidden=link.hide,
        link_target=link.target,
        link_problems=link.problems,
        run_wanted=link.image is not None,
    )


def finish_link(model: "Classifier | None") -> list[str]:
    """The target needs the model's classes. Returns the link's problems, once."""
    problems: list[str] = st.session_state.pop("link_problems", [])
    if model and (target := st.session_state.pop("link_target", None)) is not None:
        try:
            st.session_state.target = model.class_index(int(target) if target.isdecimal() else target)
        except ValueError as error:
            problems.append(str(error)[:300])
    if problems:
        st.session_state.run_wanted = False
    return problems


def show_link(run: Run) -> None:
    result = run.result
    hide = st.multiselect("For a class: controls to hide", CONTROLS, format_func=CONTROLS.__getitem__, key="to_hide")
    here = urlsplit(st.context.url or "")
    place = f"{HOST.address}:{here.port or 80}" if HOST.address and on_loopback() else here.netloc
    address = here._replace(netloc=place, query="", fragment="").geturl()
    st.code(
        f"{address}?{link_query(result.model, run.sample, result.settings, result.goal.target, hide)}",
        None,
        wrap_lines=True,
    )
    if run.sample is None:
        st.caption(NO_UPLOADS)
    elif result.stop_reason in ("stopped", "time"):
        st.caption("This run was cut short, so the link’s run may end differently.")
    else:
        st.caption("Opening it repeats this run exactly.")
    if on_loopback() and not HOST.address:
        st.caption("This address works on this computer only. For others, start with `onepix app --host 0.0.0.0`.")
