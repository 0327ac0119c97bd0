"""Between 8-bit sRGB and CIELAB, in which a distance is the colour error."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from skimage.color import lab2rgb, rgb2lab

from onepix_core.arrays import Floats, Pixels


def to_lab(rgb: ArrayLike) -> Floats:
    lab: Floats = rgb2lab(np.asarray(rgb, np.float32) / 255)
    return lab


def to_rgb(lab: ArrayLike) -> Pixels:
    """Convert CIELAB to RGB, clipping any colour that no screen can show."""
    with warnings.catch_warnings(action="ignore"):
        rgb: Pixels = (255 * lab2rgb(np.asarray(lab, np.float32))).round().astype(np.uint8)
    return rgb


def to_hex(lab: ArrayLike) -> str:
    return "#" + to_rgb(lab).tobytes().hex()


def distance(first: ArrayLike, second: ArrayLike) -> Floats:
    """The Euclidean distance in CIELAB. It sums a channel at a time, as NumPy is slow along an axis of three."""
    first, second = np.asarray(first), np.asarray(second)
    gaps: Floats = np.sqrt(sum((first[..., index] - second[..., index]) ** 2 for index in range(first.shape[-1])))
    return gaps


def median_colour(pixels: Pixels) -> Floats:
    """The median of each RGB channel, as CIELAB."""
    return to_lab(np.median(pixels.reshape(-1, 3), axis=0))


def mean_colour(pixels: Pixels) -> Floats:
    return to_lab(pixels.reshape(-1, 3).mean(axis=0))
