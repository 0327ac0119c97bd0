"""The study's three ways of cutting colour into classes."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from onepix_core.arrays import Floats, Ints
from onepix_core.colour.lab_space import to_lab, to_rgb

CELLS, STEPS = 9, 10
CELL = 256 / CELLS
"""a and b run from -128 to 128, so the middle cell is grey."""
_AXIS, _LIGHTNESS = (np.arange(CELLS) - CELLS // 2) * CELL, (np.arange(STEPS) + 0.5) * 100 / STEPS


@dataclass(frozen=True)
class Scheme:
    title: str
    centres: Floats
    """(classes, 3), in CIELAB."""
    classify: Callable[[Floats], Ints]
    has_lightness: bool = True
    """If not, the lightness comes from the car box's mean."""


def _octant(lab: Floats) -> Ints:
    octants: Ints = (to_rgb(lab) >= 128) @ np.array([4, 2, 1])
    return octants


def _hue_cell(lab: Floats) -> Ints:
    cells: Ints = ((lab[..., 1:] + 128) // CELL).clip(0, CELLS - 1).astype(np.int64) @ np.array([CELLS, 1])
    return cells


def _cell(lab: Floats) -> Ints:
    steps: Ints = (lab[..., 0] * STEPS // 100).clip(0, STEPS - 1).astype(np.int64)
    return steps * CELLS**2 + _hue_cell(lab)


SCHEMES = {
    "rgb8": Scheme("RGB-8", to_lab(list(product((64, 192), repeat=3))), _octant),
    "lab810": Scheme("LAB-810", np.array(list(product(_LIGHTNESS, _AXIS, _AXIS)), np.float32), _cell),
    "lab81": Scheme("LAB-81", np.array(list(product([50], _AXIS, _AXIS)), np.float32), _hue_cell, has_lightness=False),
}
