"""Filters on 8-bit images (n, h, w, 3). They use only minima and maxima, which are far quicker than sorting."""

from functools import reduce
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from onepix_core.arrays import Pixels

Level = TypeVar("Level", np.uint8, np.int16)


def neighbours(images: NDArray[Level]) -> list[NDArray[Level]]:
    """Eight shifted copies, one for each neighbour. Borders are mirrored, so that no pixel is its own."""
    padded, (height, width) = _padded(images), images.shape[1:3]
    return [padded[:, y : y + height, x : x + width] for y in range(3) for x in range(3) if (y, x) != (1, 1)]


def median(images: Pixels) -> Pixels:
    """Each channel's median over 3×3. With the columns sorted, it is the middle of three candidates."""
    padded = _padded(images)
    low, middle, high = (
        (level[:, :, :-2], level[:, :, 1:-1], level[:, :, 2:])
        for level in _sorted(padded[:, :-2], padded[:, 1:-1], padded[:, 2:])
    )
    return _sorted(reduce(np.maximum, low), _sorted(*middle)[1], reduce(np.minimum, high))[1]


def repair(images: Pixels) -> Pixels:
    """Pulls a channel that lies outside the range of its eight neighbours back to that range."""
    around = neighbours(images)
    repaired: Pixels = np.minimum(np.maximum(images, reduce(np.minimum, around)), reduce(np.maximum, around))
    return repaired


def _sorted(a: Pixels, b: Pixels, c: Pixels) -> tuple[Pixels, Pixels, Pixels]:
    low, high = np.minimum(a, b), np.maximum(a, b)
    return np.minimum(low, c), np.maximum(low, np.minimum(high, c)), np.maximum(high, c)


def _padded(images: NDArray[Level]) -> NDArray[Level]:
    return np.pad(images, [(int(axis in (1, 2)),) * 2 for axis in range(images.ndim)], mode="reflect")
