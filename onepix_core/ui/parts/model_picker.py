"""Choose a model, and wait for it with progress."""

from concurrent.futures import wait
from typing import TYPE_CHECKING

import streamlit as st

from onepix_core.errors import OnepixError, unknown
from onepix_core.models.registry import MODELS, OFFERED, built_in_name
from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.work import model_store
from onepix_core.ui.work.state import State
from onepix_core.ui.work.visitor import is_host

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

HIDE_LEFTOVERS = '<i hidden></i><style>[data-stale="true"] { display: none; }</style>'
"""Until a run of the script ends, Streamlit leaves the one before on the page, with another model's result."""


def pick_model(state: State) -> None:
    def title(name: str) -> str:
        record = MODELS.get(name)
        if record is None:
            return name
        return f"{record.title} · {record.data}" + (f" · {record.download_mb} MB" if record.download_mb else "")

    def store(typed: str) -> None:
        """Part of a name means the first model that it fits."""
        typed = typed.strip()
        fitting = (name for name in names if typed.lower() in f"{name} {title(name)}".lower())
        name = typed if typed in names else built_in_name(typed) or next(fitting, typed)
        if model_store.may_load(name):
            state.use_model(name)
        else:
            state.problems.append(str(unknown("model", name, names)))

    names = dict.fromkeys([*OFFERED, *MODELS, state.model])
    bind(
        st.selectbox,
        "Model",
        state,
        "model",
        store=store,
        options=names,
        format_func=title,
        accept_new_options=is_host(),
        help="Models with a size are downloaded on first use." + " You can also type timm\\:NAME." * is_host(),
    )


def wait_for_model(name: str) -> "Classifier":
    """Any click ends the wait, while the download goes on."""
    load = model_store.request(name)
    bar, style = st.empty(), st.empty()
    while not wait([load.future], 0.15).done:
        style.html(HIDE_LEFTOVERS)
        done, total = load.downloaded or (0, 0)
        if done < total:
            bar.progress(done / total, f"Downloading the model: {done / 1e6:.0f} of {total / 1e6:.0f} MB")
        else:
            bar.progress(1.0 if total else 0.0, "Loading the model…")
    bar.empty()
    style.empty()
    return load.future.result()


def show_problem(error: OnepixError, name: str) -> None:
    st.error(as_text(error))
    if model_store.may_load(name):
        st.button("Try again", key=f"again {name}", on_click=model_store.forget_failures)
