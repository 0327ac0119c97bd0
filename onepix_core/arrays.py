"""Names for the kinds of array, and of progress callback, that pass between the layers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""An image (h, w, 3), or a batch of them (n, h, w, 3)."""

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]


Progress = Callable[[int, int], None]
"""Takes how much is done, and of how much."""
TitledProgress = Callable[[str, int, int], None]
"""Takes what is being done, too."""


def is_small(size: Sequence[int]) -> bool:
    """Whether an image of this (height, width) has so few pixels that many passes of a model are cheap."""
    return size[0] * size[1] <= 64 * 64


def differences(image: Pixels, other: Pixels) -> Mask:
    """(h, w): the pixels at which two images (h, w, 3) differ."""
    red, green, blue = (image != other).transpose(2, 0, 1)
    differs: Mask = red | green | blue  # several times quicker than any(axis=2)
    return differs
