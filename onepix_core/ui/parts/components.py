"""The scripts in ui/web as Streamlit components."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

WEB = Path(__file__).parent.parent / "web"


def web_component(name: str, *parts: str) -> Callable[..., Any]:
    component = st.components.v2.component(f"onepix_{name}", **web_sources(name, *parts))
    # In a list, since Streamlit would import pandas to look for tables in a dictionary.
    return lambda data, **options: component(data=[data], **options)


def web_sources(name: str, *parts: str) -> dict[str, Any]:
    """Those of web/NAME.html, .css and .js. A part's style and script come first, its HTML last."""

    def read(*files: str) -> str:
        return "\n".join((WEB / file).read_text(encoding="utf-8") for file in files)

    css, js = (read(*(f"{file}.{kind}" for file in ("shared", *parts, name))) for kind in ("css", "js"))
    html = read(*(f"{file}.html" for file in (name, *parts)))
    return {"html": html, "css": css, "js": js}
