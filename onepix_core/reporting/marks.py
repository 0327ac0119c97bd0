"""Marks that the pages and the audit's report both draw. Each has its own style for them."""

from collections.abc import Sequence

from onepix_core.arrays import Floats
from onepix_core.studies.rates import Rate


def rings(centres: Floats, shape: Sequence[int]) -> str:
    """One round each (x, y) of `centres` (k, 2), to lay over a picture of `shape` (h, w)."""
    places = centres / (shape[1], shape[0])
    return "".join(f'<i style="left: {left:.2%}; top: {top:.2%}"></i>' for left, top in places)


def rate_bar(rate: Rate) -> str:
    """The share as a bar, on a pale band that is its interval."""
    low, high = rate.interval
    band = f'<i style="left: {low:.2%}; right: {1 - high:.2%}"></i>'
    return f'<div class="rate">{band}<u style="width: {rate.share:.2%}"></u></div>'
