"""Five lattices that between them hide every pixel, and the filling in of what they hide."""

from functools import lru_cache
from itertools import combinations_with_replacement, product
from typing import TYPE_CHECKING

import numpy as np

from onepix_core.arrays import Floats, Ints, Mask, Pixels

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MASKS = 5
Pair = tuple[int, int]
"""Two masks laid over each other. A mask with itself is that mask alone."""
PAIRS: tuple[Pair, ...] = tuple(combinations_with_replacement(range(MASKS), 2))
SINGLES: tuple[Pair, ...] = tuple((mask, mask) for mask in range(MASKS))
REACH = 2
AROUND: Ints = np.array([step for step in product(range(-REACH, REACH + 1), repeat=2) if any(step)])
"""(24, 2): the steps (down, right) to the pixels that a hidden one may be filled from."""
WEIGHT_UNIT = 256
"""Weights are whole numbers of this many parts, so that filling in is exact on every machine."""


def mask_numbers(size: tuple[int, int]) -> Ints:
    """(h, w): the one mask that hides each pixel. Its four nearest neighbours belong to the four other masks."""
    y, x = np.indices(size)
    numbers: Ints = (x + 2 * y) % MASKS
    return numbers


def hidden_by(pair: Pair, size: tuple[int, int]) -> Mask:
    return np.isin(mask_numbers(size), pair)


def under_masks(images: Pixels, pair: Pair) -> Pixels:
    """Copies of `images` (n, h, w, 3) in which the hidden pixels are filled in from visible ones alone."""
    count, height, width, _ = images.shape
    hidden, weights = _filling(pair, (height, width))
    filled = images.reshape(count, height * width, 3).copy()
    guesses = weights @ filled.transpose(1, 0, 2).reshape(height * width, count * 3).astype(np.int32)
    guesses = ((guesses + WEIGHT_UNIT // 2) // WEIGHT_UNIT).clip(0, 255)
    filled[:, hidden] = guesses.reshape(len(hidden), count, 3).transpose(1, 0, 2)
    return filled.reshape(images.shape)


@lru_cache(maxsize=3 * len(PAIRS))
def _filling(pair: Pair, size: tuple[int, int]) -> tuple[Ints, "csr_array"]:
    """The hidden pixels' flat indices, and for each a row of weights on all the pixels: 0 on every hidden one."""
    from scipy.sparse import csr_array

    hidden = hidden_by(pair, size)
    y, x = (np.argwhere(hidden)[:, None] + AROUND).transpose(2, 0, 1)
    visible = np.pad(~hidden, REACH)[y + REACH, x + REACH]
    _, first, pattern = np.unique(visible @ 2 ** np.arange(len(AROUND)), return_index=True, return_inverse=True)
    weights = np.array([_weights(visible[row]) for row in first], np.int32).reshape(-1, len(AROUND))[pattern]
    places = np.nonzero(visible)[0], (y * size[1] + x)[visible]
    return np.flatnonzero(hidden), csr_array((weights[visible], places), shape=(len(visible), hidden.size))


def _weights(visible: Mask) -> Ints:
    """(24,): the best linear guess of a pixel from these neighbours (kriging), which keeps edges that a mean blurs."""
    weights, steps = np.zeros(len(AROUND), np.int64), AROUND[visible]
    if len(steps):
        to_centre = _unlikeness(steps)
        shares = np.linalg.solve(
            to_centre[:, None] + to_centre - _unlikeness(steps[:, None] - steps), np.ones(len(steps))
        )
        weights[visible] = np.diff(np.rint(WEIGHT_UNIT * np.cumsum(shares / shares.sum())), prepend=0)
    return weights


def _unlikeness(steps: Ints) -> Floats:
    """How much two pixels this far apart (..., 2) tend to differ, as fitted to CIFAR-10's training images."""
    unlikeness: Floats = 1 - (1 + (steps**2).sum(axis=-1) / 2.5) ** -0.2
    return unlikeness
