"""What every page has: its settings, style and navigation."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from onepix_core.ui import model_store

WEB = Path(__file__).parent / "web"
HOME, ATTACK = "streamlit_app.py", "pages/1_Attack.py"
PAGES = {HOME: "**onepix**", ATTACK: "Attack"}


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
    html, css, js = ((WEB / f"{name}.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))
    return st.components.v2.component(f"onepix_{name}", html=html, css=css, js=js)


def as_text(text: object) -> str:
    """Streamlit reads labels and messages as Markdown; users' words must stay words."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
