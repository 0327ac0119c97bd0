"""Take away the edits that a success does not need."""

import numpy as np

from onepix_core.arrays import Floats, Ints
from onepix_core.search.objective import Objective


def without_each(edits: Ints) -> Ints:
    """(k, k - 1, ...): `edits` with the first left out, then with the second, and so on."""
    return np.stack([np.delete(edits, index, axis=0) for index in range(len(edits))])


def prune(objective: Objective, edits: Ints) -> None:
    """Find how well `edits` (k, 5) do without each one, then drop as many of the least needed as can go together."""
    margins: Floats = objective(without_each(edits))
    needed_first = edits[np.argsort(margins, kind="stable")]
    too_few, enough = 0, len(edits) - 1
    while margins.max() > objective.enough and enough - too_few > 1:
        middle = (too_few + enough) // 2
        works = objective(needed_first[None, :middle])[0] > objective.enough
        too_few, enough = (too_few, middle) if works else (middle, enough)
