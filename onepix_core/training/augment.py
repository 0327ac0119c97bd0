"""Random shifts, mirrors, cut-outs and zooms, for a whole batch at once."""

import numpy as np

from onepix_core.arrays import Pixels

MAX_SHIFT = 3
CUTOUT_SIDE = 8


def augment(images: Pixels, rng: np.random.Generator, *, cutout: bool, mirror: bool = True) -> Pixels:
    count, height, width, _ = images.shape
    margin = (MAX_SHIFT, MAX_SHIFT)
    padded = np.pad(images, ((0, 0), margin, margin, (0, 0)), mode="reflect")
    rows = rng.integers(0, 2 * MAX_SHIFT + 1, (count, 1)) + np.arange(height)
    columns = rng.integers(0, 2 * MAX_SHIFT + 1, (count, 1)) + np.arange(width)
    columns = np.where(rng.random((count, 1)) < 0.5 * mirror, columns[:, ::-1], columns)
    moved: Pixels = padded[np.arange(count)[:, None, None], rows[:, :, None], columns[:, None, :]]
    if not cutout:
        return moved
    centres, half = rng.integers(0, [[height], [width]], (2, count)).T, CUTOUT_SIDE // 2
    for image, (y, x) in zip(moved, centres, strict=True):
        image[max(0, y - half) : y + half, max(0, x - half) : x + half] = 128
    return moved


def zoom(images: Pixels, rng: np.random.Generator, least: float) -> Pixels:
    """Stretches a random part of each image, of at least this share of each side, to the whole."""
    count, places = len(images), []
    for side in images.shape[1:3]:
        share = rng.uniform(least, 1, (count, 1))
        places.append((rng.uniform(0, (1 - share) * side) + share * np.arange(side)).astype(int))
    zoomed: Pixels = images[np.arange(count)[:, None, None], places[0][:, :, None], places[1][:, None, :]]
    return zoomed
