"""The home page: the story in five steps beside a recorded run, then a real photograph. It needs no model."""

import streamlit as st

from onepix_core.attacks.examples import examples, opening_run, photo_story
from onepix_core.models.registry import DEFAULT_MODEL, MODELS
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.ui.home import photo, story
from onepix_core.ui.parts import player
from onepix_core.ui.parts.choice import ATTACK_PAGE, run_on_attack_page
from onepix_core.ui.parts.markup import as_text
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
                run_on_attack_page(DEFAULT_MODEL, examples()[DEFAULT_MODEL])
        steps, recording = st.container(key="story").columns([1, 2], gap="medium")
        with recording:
            run = opening_run()
            player.show_player(player.finished("opening", Scene.of(run), run, PICKED_NOTE))
            st.caption(f"A recording of a real search. {ATTACKER_NOTE}")
        steps.html(story.steps_html())
        _show_photo()
        rates, questions = st.columns(2, gap="large")
        with rates:
            failures = story.failures()
            st.header(f"One pixel fails on {failures[0][2].percent} of pictures, even on the small model", anchor=False)
            show_table(["Attacked", "With", "Failures, and 95% interval"], failures, held=True)
            st.caption("Each attack had a few hundred tries. The Defences and Architectures pages have the details.")
        with questions:
            st.header("Questions that people ask", anchor=False)
            for index, (question, answer) in enumerate(story.QUESTIONS.items()):
                st.expander(question, expanded=not index).markdown(answer)


def _show_photo() -> None:
    told, record = photo_story(), MODELS[photo_story().model]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("On a real photograph it takes a few dots, and they survive being sent", anchor=False)
        help = f"{record.title} is a download of {record.download_mb} MB on first use."
        if st.button("Attack this photo live", help=help):
            state = visitor_state()
            state.use_picture(sample_picture(told.sample))
            state.find_fewest(told.model, robust=True)
            state.runs.want()
            st.switch_page(ATTACK_PAGE)
    st.html(photo.photos_html())
    st.caption(as_text(photo.photos_caption()))
