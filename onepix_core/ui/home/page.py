"""The home page: the story in five steps beside a recorded run, then a real photograph. It needs no model."""

from collections.abc import Callable
from functools import partial
from html import escape

import streamlit as st

from onepix_core.attacks.examples import examples, opening_run, photo_story
from onepix_core.models.registry import CERTIFIED_MODEL, DEFAULT_MODEL, HARDENED_MODEL, MODELS
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.ui.frame import DEFENCES_PAGE
from onepix_core.ui.home import photo, story
from onepix_core.ui.home.questions import QUESTIONS
from onepix_core.ui.parts import player
from onepix_core.ui.parts.choice import ATTACK_PAGE, run_on_attack_page
from onepix_core.ui.parts.markup import as_text, ringed_figure
from onepix_core.ui.parts.tables import show_table
from onepix_core.ui.work.picture import sample_picture
from onepix_core.ui.work.runs import PICKED_NOTE
from onepix_core.ui.work.scene import Scene
from onepix_core.ui.work.state import visitor_state


def show_home_page() -> None:
    with st.container(key="home"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.title("One pixel can fool an image classifier", anchor=False, width="stretch")
            if st.button("Run this attack live", type="primary", icon=":material/play_arrow:"):
                _attack_the_toy()
        steps, recording = st.container(key="story").columns([5, 9], gap="medium")
        with recording:
            run = opening_run()
            player.show_player(player.finished("opening", Scene.of(run), run, PICKED_NOTE))
            st.caption(f"A recording of a real search. {ATTACKER_NOTE}")
        with steps.container(key="steps"):
            _show_steps()
        st.header("On a real photograph it takes a few dots, and they survive being sent", anchor=False)
        st.html(photo.photos_html())
        st.caption(as_text(photo.photos_caption()))
        rates, questions = st.columns(2, gap="large")
        with rates:
            failures = story.failures()
            st.header(f"One pixel fails on {failures[0][2].percent} of pictures, even on the small model", anchor=False)
            show_table(["Attacked", "With", "Failures, and 95% interval"], failures, held=True)
            st.caption("Each attack had a few hundred tries. The Defences and Architectures pages have the details.")
        with questions:
            st.header("Questions that people ask", anchor=False)
            for index, (question, answer) in enumerate(QUESTIONS.items()):
                st.expander(question, expanded=not index).markdown(answer)


def _show_steps() -> None:
    """Each title is a button that runs its step live."""
    record = MODELS[photo_story().model]
    download = f"Runs it live. {record.title} is a download of {record.download_mb} MB on first use."
    live: tuple[tuple[Callable[[], None], str | None], ...] = (
        (_attack_the_toy, None),
        (partial(_attack_the_photo, robust=False), download),
        (partial(_attack_the_photo, robust=True), download),
        (partial(_attack_both, HARDENED_MODEL), None),
        (partial(_attack_both, CERTIFIED_MODEL), None),
    )
    for number, (step, (run_live, help)) in enumerate(zip(story.steps(), live, strict=True), 1):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            figure = ringed_figure(step.picture_uri, step.title, "", step.rings)
            st.html(f'<div class="saliency step">{figure}</div>', width="content")
            with st.container(gap=None):
                if st.button(f"**{number}\\. {step.title}&nbsp;›**", type="tertiary", help=help):
                    run_live()
                st.html(f'<p class="step">{escape(step.words)}</p>')


def _attack_the_toy() -> None:
    run_on_attack_page(DEFAULT_MODEL, examples()[DEFAULT_MODEL])


def _attack_the_photo(*, robust: bool) -> None:
    state, told = visitor_state(), photo_story()
    state.use_picture(sample_picture(told.sample))
    state.find_fewest(told.model, robust=robust)
    state.runs.want()
    st.switch_page(ATTACK_PAGE)


def _attack_both(defended_model: str) -> None:
    state = visitor_state()
    state.use_example(DEFAULT_MODEL, examples()[DEFAULT_MODEL])
    state.defence, state.attacker, state.wants_duel = defended_model, state.settings.optimizer, True
    st.switch_page(DEFENCES_PAGE)
