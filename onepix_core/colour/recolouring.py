"""Synthetic cars: another paint, two paints, or too much light."""

import numpy as np

from onepix_core.arrays import Floats, Mask, Pixels
from onepix_core.colour.lab_space import to_lab, to_rgb

PAINT_REACH = 30.0
SHADING = 0.5
"""A difference in lightness counts this much, since one paint has lights and shadows."""


def repainted(car: Pixels, old: Floats, new: Floats, where: Floats) -> Pixels:
    """Moves what is coloured like `old` to `new`, as far as `where` (h, w), from 0 to 1, allows."""
    lab = to_lab(car)
    likeness = np.exp(-((np.linalg.norm((lab - old) * (SHADING, 1, 1), axis=-1) / PAINT_REACH) ** 4))
    share = (likeness * where)[..., None]
    return np.where(share > 0.01, to_rgb(lab + share * (new - old)), car)


def oval(shape: tuple[int, ...]) -> Floats:
    """A soft oval mask: roughly what a car fills of its box."""
    y, x = (np.linspace(-1, 1, side) for side in shape[:2])
    inside: Floats = np.clip((1.05 - y[:, None] ** 4 - x**4) * 4, 0, 1)
    return inside


def one_part(shape: tuple[int, ...], rng: np.random.Generator) -> Mask:
    """A mask of a random part of the picture: the top, the bottom, the left or the right."""
    axis, line = rng.integers(2), rng.uniform(0.45, 0.55)
    part: Mask = (np.indices(shape[:2])[axis] < line * shape[axis]) ^ (rng.random() < 0.5)
    return part


def over_exposed(car: Pixels, gain: float) -> Pixels:
    brighter: Pixels = np.minimum(car * gain, 255).round().astype(np.uint8)
    return brighter
