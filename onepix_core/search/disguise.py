"""Make edits harder to spot, for attacks on defences that look for lone pixels of an extreme colour."""

import numpy as np

from onepix_core.arrays import Ints, Pixels
from onepix_core.search.space import Space


def conspicuousness(change: Ints, axis: int) -> Ints:
    """How much changes of colour stand out, with their channels along `axis`. Hue counts for more than brightness."""
    most, least = change.max(axis=axis), change.min(axis=axis)
    total: Ints = np.maximum(most, -least) + most - least
    return total


def disguised(candidates: Ints, image: Pixels, space: Space, reach: int, run: int) -> Ints:
    """Each edit of (n, k, 5) becomes `run` neighbours in a row, within `reach` of the colour under the first."""
    if reach < 255:
        own = space.middles(image)[candidates[..., 1], candidates[..., 0]].astype(int)
        change = candidates[..., 2:] - own
        distance = conspicuousness(change, axis=-1)[..., None]
        colours = own + (change * reach / np.maximum(distance, reach)).astype(int)
        candidates = np.concatenate([candidates[..., :2], colours], axis=-1)
    if (run := min(run, space.pixels)) > 1:
        steps = np.tile(np.arange(run) * space.size, candidates.shape[1])
        candidates = candidates.repeat(run, axis=1)
        first = np.minimum(candidates[..., 0], space.columns - 1 - steps.max())
        candidates[..., 0] = np.maximum(0, first + steps)
    return candidates
