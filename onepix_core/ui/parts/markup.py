"""Small pieces of Markdown and HTML."""

import re
from html import escape


def as_text(text: object) -> str:
    """Streamlit reads labels and messages as Markdown; users' words must stay words."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def ringed_figure(uri: str, alt: str, caption: str, rings: str = "") -> str:
    """A picture, with any `rings` of reporting.marks laid over it."""
    picture = f'<div class="map"><img src="{uri}" alt="{escape(alt)}">{rings}</div>'
    return f"<figure>{picture}<figcaption>{escape(caption)}</figcaption></figure>"
