"""The Car colour page: recognise a car's paint, attack the answer, and below, the study."""

import streamlit as st

from onepix_core.models.registry import DEFAULT_MODEL
from onepix_core.ui.parts.model_picker import wait_for_model


def show_car_colour_page() -> None:
    wait_for_model(DEFAULT_MODEL)  # PyTorch and SciPy must be imported by one thread at a time
    from onepix_core.ui.car_colour.recognise import show_recogniser
    from onepix_core.ui.car_colour.results import show_results

    show_recogniser()
    with st.container(key="study"):
        st.fragment(show_results)()
