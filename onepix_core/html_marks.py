"""Marks that the pages and the audit's report both draw. Each has its own style for them."""

from collections.abc import Sequence

from onepix_core.rates import Rate


def rings(edits: Sequence[Sequence[int]], size: int, shape: Sequence[int]) -> str:
    """One round each edit, to lay over a picture of `shape` (h, w)."""
    places = (((x + size / 2) / shape[1], (y + size / 2) / shape[0]) for x, y, *_ in edits)
    return "".join(f'<i style="left: {left:.2%}; top: {top:.2%}"></i>' for left, top in places)


def rate_bar(rate: Rate) -> str:
    """The share as a bar, on a pale band that is its interval."""
    low, high = rate.interval
    band = f'<i style="left: {low:.2%}; right: {1 - high:.2%}"></i>'
    return f'<div class="rate">{band}<u style="width: {rate.share:.2%}"></u></div>'
