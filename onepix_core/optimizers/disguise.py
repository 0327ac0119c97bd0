"""Make edits harder to spot, for attacks on defences that look for lone pixels of an extreme colour."""

import numpy as np

from onepix_core.arrays import Ints
from onepix_core.search.objective import Objective
from onepix_core.search.space import conspicuousness


def disguised(candidates: Ints, objective: Objective, reach: int, run: int) -> Ints:
    """Each edit becomes `run` neighbours in a row, with colours within `reach` of what the first one covers."""
    space = objective.space
    if reach < 255:
        own = objective.image[candidates[..., 1] + space.size // 2, candidates[..., 0] + space.size // 2].astype(int)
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
