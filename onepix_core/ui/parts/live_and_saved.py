"""A page with one image live at the top, and a study of many below."""

from collections.abc import Callable

import streamlit as st

from onepix_core.ui.work import model_store
from onepix_core.ui.work.state import visitor_state


def show_live_above_study(show_live: Callable[[], None], show_study: Callable[[], None]) -> None:
    """The top comes first, unless it would have to wait for its model. The study needs none."""
    parts = [(st.container(key="live"), show_live), (st.container(key="study"), st.fragment(show_study))]
    for place, show in parts if model_store.is_ready(visitor_state().model) else parts[::-1]:
        with place:
            show()
