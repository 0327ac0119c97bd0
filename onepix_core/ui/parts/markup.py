"""Small pieces of Markdown and HTML."""

import re
from collections.abc import Sequence
from html import escape

from onepix_core.html_marks import rings


def as_text(text: object) -> str:
    """Streamlit reads labels and messages as Markdown; users' words must stay words."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def ringed_figure(
    uri: str, alt: str, caption: str, edits: Sequence[Sequence[int]] = (), size: int = 1, shape: Sequence[int] = (1, 1)
) -> str:
    """A picture of `shape` (h, w), with a ring round each edit."""
    picture = f'<div class="map"><img src="{uri}" alt="{escape(alt)}">{rings(edits, size, shape)}</div>'
    return f"<figure>{picture}<figcaption>{escape(caption)}</figcaption></figure>"
