"""The home page: the story in five steps beside a recorded run, which needs no model."""

import streamlit as st

from onepix_core.models.registry import DEFAULT_MODEL
from onepix_core.search.examples import examples, opening_run
from onepix_core.search.verdict import ATTACKER_NOTE
from onepix_core.ui import player, story
from onepix_core.ui.choice import queue_attack
from onepix_core.ui.page import ATTACK
from onepix_core.ui.runs import PICKED_NOTE
from onepix_core.ui.tables import show_table


def show_home_page() -> None:
    with st.container(key="home"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.title("One pixel can fool an image classifier", anchor=False, width="stretch")
            if st.button("Run this attack live", type="primary", icon=":material/play_arrow:"):
                queue_attack(DEFAULT_MODEL, examples()[DEFAULT_MODEL])
                st.switch_page(ATTACK)
        steps, recording = st.container(key="story").columns([1, 2], gap="medium")
        with recording:
            run = opening_run()
            player.show_player(player.finished("opening", player.Scene.of(run), run, PICKED_NOTE))
            st.caption(f"A recording of a real search. {ATTACKER_NOTE}")
        steps.html(story.steps_html())
        rates, questions = st.columns(2, gap="large")
        with rates:
            failures = story.failures()
            st.subheader(f"One pixel fails on {failures[0][2].percent} of pictures, even on this model", anchor=False)
            show_table(["Attacked", "With", "Failures, and 95% interval"], failures)
            st.caption("Each attack had a few hundred tries. The Defences and Architectures pages have the details.")
        with questions:
            st.subheader("Questions that people ask", anchor=False)
            for index, (question, answer) in enumerate(story.QUESTIONS.items()):
                st.expander(question, expanded=not index).markdown(answer)
