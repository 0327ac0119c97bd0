"""Choose a view of the last attack, or of the opening example."""

from importlib import import_module
from typing import TYPE_CHECKING

import streamlit as st

from onepix_core.attacks.examples import examples, opening_run
from onepix_core.errors import OnepixError
from onepix_core.reporting.verdict import attacker_note, verdict
from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.model_picker import wait_for_model
from onepix_core.ui.work import model_store
from onepix_core.ui.work.picture import sample_picture
from onepix_core.ui.work.runs import Run
from onepix_core.ui.work.state import State, visitor_state

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

POLL_SECONDS = 0.5
VIEWS = {
    "Paint": ("paint", "Click the image to set pixels, and watch the bars for the model’s answer."),
    "Weak spots": (
        "weak_spots",
        "The brighter a place, the closer its worst colour comes to flipping the answer; cyan ones flip it.",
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
    state = visitor_state()
    with st.container(horizontal=True, vertical_alignment="center"):
        bind(
            st.segmented_control,
            "View",
            state.inspect,
            "view",
            options=VIEWS,
            required=True,
            wrap=True,
            label_visibility="collapsed",
        )
        module, how_to_read = VIEWS[state.inspect.view]
        st.markdown(f"**{how_to_read}**", width="stretch")
    with st.container(key="messages"):
        if state.searching:
            st.fragment(_wait_for_attack, run_every=POLL_SECONDS)(state)
    try:
        run, model, origin = _subject(state)
        with st.container(horizontal=True, vertical_alignment="center", key="subject"):
            st.caption(f"{origin} {as_text(verdict(run.result))}  \n{as_text(run.about)}", width="stretch")
            if module in ("paint", "weak_spots"):
                from onepix_core.ui.inspect.brush import pick_brush

                pick_brush(run)
        with st.container(key=f"view-{module}"):
            import_module(f"{__package__}.{module}").show(run, model)
        # Only Carry over handles the photo. The other views edit the model's input, whatever the attack did.
        st.caption(attacker_note(run.result.settings.robust and module == "carry_over"))
    except OnepixError as error:
        st.info(as_text(error))


def _wait_for_attack(state: State) -> None:
    if not state.searching:
        st.rerun()
    st.info("Your newest attack is still running. It will take over here as soon as it has ended.")


def _subject(state: State) -> tuple[Run, "Classifier", str]:
    run = state.last_run
    if run and not run.result.already_wrong and (run.model or model_store.may_load(run.result.model)):
        model = run.model or wait_for_model(run.result.model)
        if run.made_with(model):
            return run, model, "Your last attack."
    example = opening_run()
    if state.inspect.example is None:
        state.inspect.example = Run.of(example, sample_picture(examples()[example.model].sample))
    instead = "Your last run cannot be inspected (it was already wrong, or its model is not here). " if run else ""
    return state.inspect.example, wait_for_model(example.model), f"{instead}An example, picked to succeed."
