"""Names for the kinds of array, and of progress callback, that pass between the layers."""

from collections.abc import Callable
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
