"""Choose a view of the last attack, or of the opening example."""

from importlib import import_module
from typing import TYPE_CHECKING

import streamlit as st

from onepix_core.attacks.examples import opening_run
from onepix_core.errors import OnepixError
from onepix_core.reporting.verdict import ATTACKER_NOTE, verdict
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.model_picker import wait_for_model
from onepix_core.ui.work import model_store
from onepix_core.ui.work.runs import Run
from onepix_core.ui.work.state import visitor_state

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

VIEWS = {
    "Paint": ("paint", "Click the image to set pixels, and watch the bars for the model’s answer."),
    "Weak spots": (
        "weak_spots",
        "The brighter a pixel, the closer its worst colour brings a wrong answer; cyan ones flip it.",
    ),
    "Ripple": ("ripple", "Bright places are where a layer differs from the clean image’s; watch which change grows."),
    "Does it carry over?": (
        "carry_over",
        "Each card shows the same attacked image in a new setting, and whether it still fools.",
    ),
    "Accidents": (
        "accidents",
        "Each bar is the share of random accidents that change the answer; the pale band is its 95% interval.",
    ),
}


def show_inspect_page() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        view = st.segmented_control(
            "View",
            VIEWS,
            default="Paint",
            required=True,
            wrap=True,
            key="view",
            label_visibility="collapsed",
            persist_state="session",
        )
        module, how_to_read = VIEWS[view]
        st.markdown(f"**{how_to_read}**", width="stretch")
    try:
        run, model, origin = _subject()
        if visitor_state().searching:
            st.info("Your newest attack is still running. It will show here once it has ended, at your next click.")
        st.caption(f"{origin} {as_text(verdict(run.result))}")
        with st.container(key=f"view-{module}"):
            import_module(f"{__package__}.{module}").show(run, model)
    except OnepixError as error:
        st.info(as_text(error))
    st.caption(ATTACKER_NOTE)


def _subject() -> tuple[Run, "Classifier", str]:
    state = visitor_state()
    runs = state.runs
    runs.collect()
    if runs.last and not runs.last.result.already_wrong and model_store.may_load(runs.last.result.model):
        model = wait_for_model(runs.last.result.model)
        if runs.last.made_with(model):
            return runs.last, model, "Your last attack."
    if state.example_run is None:
        state.example_run = Run.of(opening_run())
    instead = (
        "Your last run cannot be inspected (it was already wrong, or its model is not here). " if runs.last else ""
    )
    return state.example_run, wait_for_model(opening_run().model), f"{instead}An example, picked to succeed."
