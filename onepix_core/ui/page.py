"""What every page has: its settings, style and navigation."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from onepix_core.rates import Rate
from onepix_core.ui import model_store

WEB = Path(__file__).parent / "web"
HOME, ATTACK = "streamlit_app.py", "pages/1_Attack.py"
PAGES = {HOME: "**onepix**", ATTACK: "Attack", "pages/2_Inspect.py": "Inspect"}


def set_up_page(title: str, question: str = "") -> None:
    st.set_page_config(page_title=title, page_icon=WEB / "icon.png", layout="wide")
    st.html(WEB / "page.css")
    with st.container(horizontal=True, vertical_alignment="center", key="navigation"):
        for page, label in PAGES.items():
            st.page_link(page, label=label)
        if question:
            st.markdown(question, width="stretch", text_alignment="right")
    model_store.warm_up()


def web_component(name: str) -> Callable[..., Any]:
    """The component made of web/NAME.html, .css and .js."""

    def read(*files: str) -> str:
        return "\n".join((WEB / file).read_text(encoding="utf-8") for file in files)

    css, js = (read(f"shared.{kind}", f"{name}.{kind}") for kind in ("css", "js"))
    return st.components.v2.component(f"onepix_{name}", html=read(f"{name}.html"), css=css, js=js)


def as_text(text: object) -> str:
    """Streamlit reads labels and messages as Markdown; users' words must stay words."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def rate_bar(rate: Rate) -> str:
    """The share as a bar, on a pale band that is its interval."""
    low, high = rate.interval
    band = f'<i style="left: {low:.2%}; right: {1 - high:.2%}"></i>'
    return f'<div class="rate">{band}<u style="width: {rate.share:.2%}"></u></div>'


def progress_in(slot: DeltaGenerator, title: str) -> Callable[[int, int], None]:
    """Work that reports here also ends at the visitor's next click, which Streamlit raises from the call."""

    def advance(done: int, total: int) -> None:
        slot.progress(done / total, f"Working out: {title}")

    return advance
