"""Marks that the pages and the audit's report both draw. Each has its own style for them."""

from collections.abc import Sequence

from onepix_core.arrays import Floats
from onepix_core.studies.rates import Rate


def ring_scale(count: int) -> float:
    """The size of each of `count` rings, as a share of a lone ring's, so that many do not bury the picture."""
    return float(max(1, count) ** -0.3)  # ui/web/shared.js repeats this


def rings(centres: Floats, shape: Sequence[int], size: int = 1) -> str:
    """One round each edit of `size` at an (x, y) of `centres` (k, 2), to lay over a picture of `shape` (h, w)."""
    places, scale = centres / (shape[1], shape[0]), ring_scale(len(centres))
    style = f"scale: {scale:.2f}; padding: {size / 2 / shape[1] / scale:.2%}"
    return "".join(f'<i style="left: {left:.2%}; top: {top:.2%}; {style}"></i>' for left, top in places)


def rate_bar(rate: Rate) -> str:
    """The share as a bar, on a pale band that is its interval."""
    low, high = rate.interval
    band = f'<i style="left: {low:.2%}; right: {1 - high:.2%}"></i>'
    return f'<div class="rate">{band}<u style="width: {rate.share:.2%}"></u></div>'
