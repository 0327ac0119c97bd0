"""Edits are rows of (x, y, r, g, b); x, y is the top left corner of a square of one colour."""

import numpy as np
from numpy.typing import ArrayLike

from onepix_core.arrays import Ints, Pixels


def paint(image: Pixels, candidates: Ints, size: int) -> Pixels:
    """One copy of `image` for each candidate in (n, k, 5). Where edits overlap, the later one shows."""
    painted = np.repeat(image[None], len(candidates), axis=0)
    copies = np.arange(len(candidates))[:, None, None]
    steps = np.arange(size)
    for edits in candidates.transpose(1, 0, 2)[:, :, None, None]:
        painted[copies, edits[..., 1] + steps[:, None], edits[..., 0] + steps] = edits[..., 2:]
    return painted


def with_edits(image: Pixels, edits: ArrayLike, size: int) -> Pixels:
    """A copy of `image` with one candidate's edits (k, 5), of which there may be none."""
    edited: Pixels = paint(image, np.array(edits, np.int64).reshape(1, -1, 5), size)[0]
    return edited
