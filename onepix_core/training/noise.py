"""Stray squares and pixels, painted on training images so that a network learns to ignore them."""

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.search.space import CORNER_COLOURS

MOST_SQUARES = 8
MOST_PIXELS = 0.10
MILD_SPREAD = 48


def with_squares(images: Pixels, rng: np.random.Generator) -> Pixels:
    """Paint up to MOST_SQUARES of any colour on a copy of each image, each up to a tenth of its side."""
    noisy, side = images.copy(), min(images.shape[1:3])
    for image, count in zip(noisy, rng.integers(0, MOST_SQUARES + 1, len(images)), strict=True):
        sizes = rng.integers(1, side // 10 + 1, count)
        places = rng.integers(0, side - sizes + 1, (2, count))
        for y, x, size, colour in zip(*places, sizes, rng.integers(0, 256, (count, 3)), strict=True):
            image[y : y + size, x : x + size] = colour
    return noisy


def with_pixels(images: Pixels, rng: np.random.Generator) -> Pixels:
    """Recolour up to MOST_PIXELS of a copy of each image, in extreme, random and mild colours."""
    noisy = images.copy()
    hit = rng.random(images.shape[:3]) < rng.uniform(0, MOST_PIXELS, (len(images), 1, 1))
    own = images[hit]
    kinds = (
        CORNER_COLOURS[rng.integers(0, len(CORNER_COLOURS), len(own))],
        rng.integers(0, 256, own.shape),
        (own + rng.normal(0, MILD_SPREAD, (len(own), 1)) + rng.normal(0, MILD_SPREAD / 2, own.shape)).clip(0, 255),
    )
    noisy[hit] = np.choose(rng.choice(len(kinds), (len(own), 1), p=(0.5, 0.25, 0.25)), kinds)
    return noisy
