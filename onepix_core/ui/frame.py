"""What every page has: its settings, style, navigation and way onward."""

from collections.abc import Callable
from functools import cache
from html import escape
from typing import NamedTuple

import streamlit as st

from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.choice import ATTACK_PAGE
from onepix_core.ui.parts.components import WEB
from onepix_core.ui.parts.controls import control, hiding_style
from onepix_core.ui.work import model_store
from onepix_core.ui.work.state import visitor_state
from onepix_core.ui.work.visitor import forget_after_leaving

HOME_PAGE, DEFENCES_PAGE = "streamlit_app.py", "pages/5_Defences.py"


class Page(NamedTuple):
    file: str
    label: str
    invitation: str
    """What the page before it offers at its foot."""


PAGES = (
    Page(HOME_PAGE, "onepix", "Back to the five steps"),
    Page(ATTACK_PAGE, "Attack", "Next: attack a picture yourself"),
    Page("pages/2_Inspect.py", "Inspect", "Next: see why it works"),
    Page("pages/3_Race.py", "Race", "Next: see which search needs the fewest tries"),
    Page("pages/4_Architectures.py", "Architectures", "Next: see how many pixels real models take"),
    Page(DEFENCES_PAGE, "Defences", "Next: see what helps, and what can be proved"),
    Page("pages/6_Car_colour.py", "Car colour", "Next: try it on a traffic camera’s model"),
)


def show_page(label: str, question: str, show: Callable[[], None]) -> None:
    """The navigation, then what `show` draws, then the way onward."""
    place = [page.label for page in PAGES].index(label)
    _set_up(f"{label} · onepix" if place else "onepix", question)
    onward = PAGES[(place + 1) % len(PAGES)]
    with st.container():  # so that the link below keeps its place among the elements while the page changes
        show()
    with control("pages", "onward", horizontal=True, horizontal_alignment="right"):
        st.page_link(onward.file, label=f"**{onward.invitation} ›**")


def _set_up(title: str, question: str) -> None:
    st.set_page_config(page_title=title, page_icon=WEB / "icon.png", layout="wide")
    forget_after_leaving()
    state = visitor_state()
    presenting = (WEB / "presenter.css").read_text(encoding="utf-8") if state.presenting else ""
    st.html(f"<style>{_page_style()}{hiding_style()}{presenting}</style>")
    with st.container(horizontal=True, vertical_alignment="center", key="navigation"):
        with control("pages", horizontal=True, width="content", gap="xsmall"):
            for page in PAGES:
                st.page_link(page.file, label=page.label if page.file != HOME_PAGE else f"**{page.label}**")
        st.html(f'<h1 class="question">{escape(question)}</h1>' if question else '<p class="question"></p>')
        help = "Hides the controls and enlarges the text, for a room."
        bind(st.toggle, "Present", state, "presenting", help=help)
    model_store.warm_up()


@cache
def _page_style() -> str:
    return (WEB / "page.css").read_text(encoding="utf-8")
