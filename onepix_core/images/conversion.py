"""Pictures that people hold as arrays or tensors. A range that could mean two things is refused, never guessed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError

CHANNELS = (1, 3, 4)
"""Grey, RGB and RGBA."""
ROUNDING = 1e-3


def is_batch(shape: Sequence[int]) -> bool:
    """Whether an array of this shape holds several pictures: (n, h, w, c), (n, c, h, w), or grey (n, h, w)."""
    return len(shape) > 3 or (len(shape) == 3 and shape[0] not in CHANNELS and shape[2] not in CHANNELS)


def array_as_pixels(image: Any) -> Pixels:
    """One picture as uint8 (h, w, 3), or (h, w, 4) if it has transparency."""
    if is_tensor := hasattr(image, "is_floating_point"):
        image = (image.float() if image.is_floating_point() else image).numpy(force=True)
    if not isinstance(image, np.ndarray) or image.dtype.kind not in "buif":
        raise OnepixError(f"Expected a path, a Pillow image, an array or a tensor, not {type(image).__name__}.")
    array = image[0] if image.ndim == 4 and len(image) == 1 else image[..., None] if image.ndim == 2 else image
    if array.ndim != 3 or is_batch(array.shape) or not array.size:
        raise OnepixError(f"Expected one picture, as (h, w), (h, w, 3) or (3, h, w), but got the shape {image.shape}.")
    if image.ndim > 2 and array.shape[0] in CHANNELS and (is_tensor or array.shape[2] not in CHANNELS):
        array = array.transpose(1, 2, 0)
    pixels = _as_bytes(array)
    return pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else np.ascontiguousarray(pixels)


def _as_bytes(array: np.ndarray) -> Pixels:
    if array.dtype == np.uint8:
        return array
    low, high = float(array.min()), float(array.max())
    if array.dtype.kind in "bf" and low >= -ROUNDING and high <= 1 + ROUNDING:
        white = 1
    elif array.dtype == np.uint16 and high > 255:
        white = 65535
    elif low >= 0 and high <= 255 and (array % 1 == 0).all():
        white = 255
    else:
        raise OnepixError(
            f"This {array.dtype} picture runs from {low:.3g} to {high:.3g}, so it is not clear what black and white "
            "are. Give it as uint8, or from 0 to 1, before any normalisation."
        )
    pixels: Pixels = (array.astype(np.float32) * (255 / white)).round().clip(0, 255).astype(np.uint8)
    return pixels
