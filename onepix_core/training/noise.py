"""Stray squares and pixels, painted on training images so that a network learns to ignore them."""

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.search.space import CORNER_COLOURS
from onepix_core.search.threat import Threat, dot_size

MOST_SQUARES = 8
MOST_PIXELS = 0.10
MILD_SPREAD = 48
SMALL_SIDE = 32
MOST_IN_PIXELS, MOST_IN_SQUARES = 0.05, 0.06
"""For `with_stray_edits`, as shares of an image of SMALL_SIDE. A larger one gets more edits, but a smaller share."""


def with_squares(images: Pixels, rng: np.random.Generator) -> Pixels:
    """Paint up to MOST_SQUARES of any colour on a copy of each image, each up to a tenth of its side."""
    noisy, side = images.copy(), min(images.shape[1:3])
    for image, count in zip(noisy, rng.integers(0, MOST_SQUARES + 1, len(images)), strict=True):
        sizes = rng.integers(1, side // 10 + 1, count)
        places = rng.integers(0, side - sizes + 1, (2, count))
        for y, x, size, colour in zip(*places, sizes, rng.integers(0, 256, (count, 3)), strict=True):
            image[y : y + size, x : x + size] = colour
    return noisy


def with_pixels(images: Pixels, rng: np.random.Generator, most: float = MOST_PIXELS) -> Pixels:
    """Recolour up to the share `most` of a copy of each image, in extreme, random and mild colours."""
    noisy = images.copy()
    hit = rng.random(images.shape[:3]) < rng.uniform(0, most, (len(images), 1, 1))
    noisy[hit] = _stray_colours(images[hit], rng)
    return noisy


def with_stray_edits(images: Pixels, rng: np.random.Generator) -> Pixels:
    """Copies of `images` (n, h, w, 3) with stray pixels, and squares from half a dot to a dot and a half wide."""
    height, width = size = images.shape[1:3]
    thinning, dot = min(1, (SMALL_SIDE / np.sqrt(height * width)) ** 0.5), dot_size(size)
    noisy = with_pixels(images, rng, MOST_IN_PIXELS * thinning)
    for image in noisy:
        side = min(*size, max(2, int(rng.integers(dot // 2, dot + dot // 2 + 1))))
        count = round(rng.uniform(0, MOST_IN_SQUARES * thinning) * height * width / side**2)
        x, y = rng.integers(0, [width - side + 1, height - side + 1], (count, 2)).T
        image[:] = Threat(count, side).image(image, np.column_stack([x, y, _stray_colours(image[y, x], rng)]))
    return noisy


def _stray_colours(own: Pixels, rng: np.random.Generator) -> Pixels:
    """A new colour for each of `own` (n, 3): half are extreme, a quarter random, and a quarter near their own."""
    kinds = (
        CORNER_COLOURS[rng.integers(0, len(CORNER_COLOURS), len(own))],
        rng.integers(0, 256, own.shape),
        (own + rng.normal(0, MILD_SPREAD, (len(own), 1)) + rng.normal(0, MILD_SPREAD / 2, own.shape)).clip(0, 255),
    )
    colours: Pixels = np.choose(rng.choice(len(kinds), (len(own), 1), p=(0.5, 0.25, 0.25)), kinds).astype(np.uint8)
    return colours
