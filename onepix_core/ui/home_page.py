"""The home page: a recorded run, which needs no model, and one button."""

import streamlit as st

from onepix_core.models.registry import DEFAULT_MODEL
from onepix_core.search.examples import examples, opening_run
from onepix_core.search.verdict import ATTACKER_NOTE
from onepix_core.ui import player
from onepix_core.ui.attack_page import PICKED_NOTE
from onepix_core.ui.choice import queue_attack
from onepix_core.ui.page import ATTACK


def show_home_page() -> None:
    with st.container(key="home"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.title("One pixel can fool an image classifier", anchor=False, width="stretch")
            if st.button("Run this attack live", type="primary", icon=":material/play_arrow:"):
                queue_attack(DEFAULT_MODEL, examples()[DEFAULT_MODEL])
                st.switch_page(ATTACK)
        st.markdown(
            "An optimizer tries pixel after pixel and watches only the model’s answers, until it finds one that "
            "changes them. Below is a recording of a real search."
        )
        run = opening_run()
        player.show_player(player.finished("opening", player.Scene.of(run), run, PICKED_NOTE))
        st.caption(ATTACKER_NOTE)
