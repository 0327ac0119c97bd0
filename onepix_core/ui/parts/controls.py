"""Groups of controls that a teacher's link, or presenter mode, can hide. Hidden ones keep their values."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from onepix_core.ui.work.state import visitor_state

CONTROLS = {
    "model": "Model",
    "image": "Image",
    "optimizer": "Optimizer",
    "edits": "Pixels, size and tries",
    "more": "More settings",
    "saliency": "Saliency maps",
    "files": "Downloads and links",
    "pages": "Other pages",
}
SHOWN_TO_A_ROOM = ("saliency", "pages")


def control(name: str, part: str = "", **layout: Any) -> DeltaGenerator:
    """`part` tells several containers of one group apart."""
    return st.container(key=f"control-{name}-{part}", **layout)


def is_hidden_by_link(name: str) -> bool:
    return name in visitor_state().hidden


def hiding_style() -> str:
    hidden = set(filter(is_hidden_by_link, CONTROLS))
    if visitor_state().presenting:
        hidden |= CONTROLS.keys() - SHOWN_TO_A_ROOM
    # Streamlit wraps each container, and the wrapper would leave a gap.
    groups = ", ".join(f':has(> [class*="st-key-control-{name}-"])' for name in CONTROLS if name in hidden)
    return f":is({groups}) {{ display: none !important; }}" if groups else ""
