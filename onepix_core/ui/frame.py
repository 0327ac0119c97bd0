"""What every page has: its settings, style and navigation."""

from functools import cache
from html import escape

import streamlit as st

from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.choice import ATTACK_PAGE
from onepix_core.ui.parts.components import WEB
from onepix_core.ui.parts.controls import control, hiding_style
from onepix_core.ui.work import model_store
from onepix_core.ui.work.state import visitor_state
from onepix_core.ui.work.visitor import forget_after_leaving

PAGES = {
    "streamlit_app.py": "**onepix**",
    ATTACK_PAGE: "Attack",
    "pages/2_Inspect.py": "Inspect",
    "pages/3_Race.py": "Race",
    "pages/4_Architectures.py": "Architectures",
    "pages/5_Defences.py": "Defences",
    "pages/6_Car_colour.py": "Car colour",
}


def set_up_page(title: str, question: str = "") -> None:
    st.set_page_config(page_title=title, page_icon=WEB / "icon.png", layout="wide")
    forget_after_leaving()
    state = visitor_state()
    presenting = (WEB / "presenter.css").read_text(encoding="utf-8") if state.presenting else ""
    st.html(f"<style>{_page_style()}{hiding_style()}{presenting}</style>")
    with st.container(horizontal=True, vertical_alignment="center", key="navigation"):
        with control("pages", horizontal=True, width="content", gap="xsmall"):
            for page, label in PAGES.items():
                st.page_link(page, label=label)
        st.html(f'<h1 class="question">{escape(question)}</h1>' if question else '<p class="question"></p>')
        help = "Hides the controls and enlarges the text, for a room."
        bind(st.toggle, "Present", state, "presenting", help=help)
    model_store.warm_up()


@cache
def _page_style() -> str:
    return (WEB / "page.css").read_text(encoding="utf-8")
