"""Small pieces of Markdown and HTML."""

import re
from collections.abc import Sequence
from html import escape

from onepix_core.rates import Rate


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
