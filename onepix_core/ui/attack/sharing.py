"""Open the link that a visitor came by, and make one for the run on the page."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import streamlit as st

from onepix_core.attacks.examples import examples
from onepix_core.attacks.links import TRACKING, link_query, read_link
from onepix_core.errors import unknown
from onepix_core.models.registry import DEFAULT_MODEL, MODELS, OFFERED, built_in_name
from onepix_core.ui.hosting import HOST
from onepix_core.ui.parts.controls import CONTROLS
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.work import model_store
from onepix_core.ui.work.picture import sample_picture
from onepix_core.ui.work.runs import Run
from onepix_core.ui.work.settings import ChosenSettings, ranges
from onepix_core.ui.work.state import State, visitor_state
from onepix_core.ui.work.visitor import on_loopback

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

NO_UPLOADS = (
    "A link never carries a picture of your own, so this one has the settings only. "
    "To share the run itself, send its file."
)


def follow_link() -> None:
    """Before any widget is drawn. A link with a problem sets what it can, and runs nothing."""
    state = visitor_state()
    query = {key: st.query_params.get_all(key) for key in st.query_params if not key.startswith(TRACKING)}
    if not query or query == state.followed:
        return
    link = read_link(query, ranges(), CONTROLS)
    model = link.model or DEFAULT_MODEL
    model = model if model in OFFERED else built_in_name(model) or model
    if not model_store.may_load(model):
        link.problems.append(str(unknown("model", model[:100], [*OFFERED, *MODELS])))
        model = DEFAULT_MODEL
    state.model, state.followed, state.link, state.hidden = model, query, link, link.hide
    state.use_picture(sample_picture(link.image or examples().get(model, examples()[DEFAULT_MODEL]).sample))
    auto = link.auto or (link.robust and "pixels" not in link.numbers)
    unset = {"size", "budget"} - link.numbers.keys() if link.robust else set()
    state.settings = ChosenSettings(
        auto=auto, fewest=link.fewest and not auto, robust=link.robust, unset=unset, **link.numbers
    )
    state.settings.tune(link.optimizer)


def finish_link(state: State, model: "Classifier | None") -> None:
    """The target needs the model's classes. Then the link is run, or its problems are shown."""
    if not (link := state.link):
        return
    state.link = None
    if model and link.target is not None:
        try:
            state.settings.target = model.class_index(int(link.target) if link.target.isdecimal() else link.target)
        except ValueError as error:
            link.problems.append(str(error)[:300])
    if link.problems:
        listed = "".join(f"\n- {as_text(problem)}" for problem in link.problems)
        st.error(f"This link was not run, since part of it cannot be used:{listed}")
    elif link.image:
        state.runs.want()


def show_link(run: Run) -> None:
    result, sample = run.result, run.setup.picture.sample
    hide = st.multiselect("For a class: controls to hide", CONTROLS, format_func=CONTROLS.__getitem__, key="to_hide")
    here = urlsplit(st.context.url or "")
    place = f"{HOST.address}:{here.port or 80}" if HOST.address and on_loopback() else here.netloc
    address = here._replace(netloc=place, query="", fragment="").geturl()
    st.code(
        f"{address}?{link_query(result.model, sample, result.settings, result.goal.target, hide)}",
        None,
        wrap_lines=True,
    )
    if sample is None:
        st.caption(NO_UPLOADS)
    elif result.stop_reason in ("stopped", "time"):
        st.caption("This run was cut short, so the link’s run may end differently.")
    else:
        st.caption("Opening it repeats this run exactly.")
    if on_loopback() and not HOST.address:
        st.caption("This address works on this computer only. For others, start with `onepix app --host 0.0.0.0`.")
