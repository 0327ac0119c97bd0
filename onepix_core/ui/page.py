"""What every page has: its settings, style and navigation."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from onepix_core.rates import Rate
from onepix_core.ui import model_store
from onepix_core.ui.controls import control, hiding_style
from onepix_core.ui.jobs import Turn
from onepix_core.ui.visitor import forget_after_leaving

WEB = Path(__file__).parent / "web"
HOME, ATTACK = "streamlit_app.py", "pages/1_Attack.py"
ON_SEVERAL_PAGES = ("presenting", "model", "source", "pixels", "size", "budget", "seed")
PAGES = {
    HOME: "**onepix**",
    ATTACK: "Attack",
    "pages/2_Inspect.py": "Inspect",
    "pages/3_Race.py": "Race",
    "pages/4_Architectures.py": "Architectures",
    "pages/5_Defences.py": "Defences",
    "pages/6_Car_colour.py": "Car colour",
}


def set_up_page(title: str, question: str = "") -> None:
    st.set_page_config(page_title=title, page_icon=WEB / "icon.png", layout="wide")
    forget_after_leaving()
    _carry_widgets_to(title)
    presenting = (WEB / "presenter.css").read_text(encoding="utf-8") if st.session_state.get("presenting") else ""
    st.html(f"<style>{_page_style()}{hiding_style()}{presenting}</style>")
    with st.container(horizontal=True, vertical_alignment="center", key="navigation"):
        with control("pages", horizontal=True, width="content", gap="xsmall"):
            for page, label in PAGES.items():
                st.page_link(page, label=label)
        st.markdown("" if presenting else question, width="stretch", text_alignment="right")
        help = "Hides the controls and enlarges the text, for a room."
        st.toggle("Present", key="presenting", persist_state="session", help=help)
    model_store.warm_up()


def _carry_widgets_to(page: str) -> None:
    """Streamlit keeps a widget's value while it is absent, but not when the very next page has it too."""
    if st.session_state.get("page") != page:
        st.session_state.update({key: st.session_state[key] for key in ON_SEVERAL_PAGES if key in st.session_state})
        st.session_state.page = page


@cache
def _page_style() -> str:
    return (WEB / "page.css").read_text(encoding="utf-8")


def web_component(name: str, *parts: str) -> Callable[..., Any]:
    return st.components.v2.component(f"onepix_{name}", **web_sources(name, *parts))


def web_sources(name: str, *parts: str) -> dict[str, Any]:
    """Those of web/NAME.html, .css and .js. A part's style and script come first, its HTML last."""

    def read(*files: str) -> str:
        return "\n".join((WEB / file).read_text(encoding="utf-8") for file in files)

    css, js = (read(*(f"{file}.{kind}" for file in ("shared", *parts, name))) for kind in ("css", "js"))
    html = read(*(f"{file}.html" for file in (name, *parts)))
    return {"html": html, "css": css, "js": js}


def as_text(text: object) -> str:
    """Streamlit reads labels and messages as Markdown; users' words must stay words."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def ringed_figure(
    uri: str, alt: str, caption: str, edits: Sequence[Sequence[int]] = (), size: int = 1, shape: Sequence[int] = (1, 1)
) -> str:
    """A picture of `shape` (h, w), with a ring round each edit."""
    places = (((x + size / 2) / shape[1], (y + size / 2) / shape[0]) for x, y, *_ in edits)
    rings = "".join(f'<i style="left: {left:.2%}; top: {top:.2%}"></i>' for left, top in places)
    picture = f'<div class="map"><img src="{uri}" alt="{escape(alt)}">{rings}</div>'
    return f"<figure>{picture}<figcaption>{escape(caption)}</figcaption></figure>"


def rate_bar(rate: Rate) -> str:
    """The share as a bar, on a pale band that is its interval."""
    low, high = rate.interval
    band = f'<i style="left: {low:.2%}; right: {1 - high:.2%}"></i>'
    return f'<div class="rate">{band}<u style="width: {rate.share:.2%}"></u></div>'


@contextmanager
def progress_in(slot: DeltaGenerator, title: str) -> Iterator[Callable[[int, int], None]]:
    """Work that reports here takes turns with others', and ends at the visitor's next click, which the call raises."""
    turn = Turn()

    def advance(done: int, total: int) -> None:
        slot.progress(done / total, f"Working out: {title}")
        turn.pause(has_shown=False)

    with turn.seat():
        yield advance
