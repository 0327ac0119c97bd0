"""Fast scores are rounded differently from the untouched model's. Where that could change an answer, it decides."""

from collections.abc import Callable

import numpy as np

from onepix_core.arrays import Floats, Mask

SURE_MARGIN = 2e-4
"""A lead that rounding cannot undo."""


def settled(logits: Floats, plain_logits: Callable[[Mask], Floats]) -> Floats:
    """`plain_logits` scores the chosen rows again."""
    runner_up, top = np.partition(logits, -2, axis=1)[:, -2:].T
    if (close := top - runner_up < SURE_MARGIN).any():
        logits[close] = plain_logits(close)
    return logits
