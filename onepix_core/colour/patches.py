"""Derive a colour box: an even patch of a car's body, whose colour suits the car's name."""

from typing import NamedTuple

import numpy as np

from onepix_core.arrays import Floats, Mask, Pixels
from onepix_core.colour.lab_space import distance, to_lab

Box = tuple[int, int, int, int]
"""Left, top, right, bottom; the last two lie just outside."""
SIDE_SHARE = 0.1
BODY = ((0.2, 0.8), (0.12, 0.88))
"""The shares of a car box's height and width between which paint is looked for."""
GRID = 18
MOST_UNEVEN, ALIKE = 11.0, 12.0


class Suits(NamedTuple):
    lightness: tuple[float, float]
    chroma: tuple[float, float]
    hue: tuple[float, float] = (0, 360)
    """In degrees; a start below zero wraps round."""


NAMES = {
    "beige": Suits((55, 95), (4, 32), (40, 115)),
    "black": Suits((0, 28), (0, 12)),
    "blue": Suits((10, 85), (14, 200), (195, 308)),
    "brown": Suits((12, 60), (6, 45), (5, 90)),
    "gold": Suits((42, 92), (18, 80), (62, 108)),
    "green": Suits((15, 95), (12, 200), (102, 205)),
    "grey": Suits((28, 70), (0, 11)),
    "orange": Suits((38, 85), (32, 200), (32, 82)),
    "pink": Suits((38, 93), (14, 200), (-50, 32)),
    "purple": Suits((10, 78), (14, 200), (288, 358)),
    "red": Suits((20, 65), (35, 200), (5, 48)),
    "silver": Suits((55, 90), (0, 11)),
    "tan": Suits((45, 90), (5, 42), (40, 112)),
    "white": Suits((76, 101), (0, 11)),
    "yellow": Suits((60, 101), (38, 200), (76, 112)),
}


def suits(lab: Floats, name: str | None) -> Mask:
    """Whether a colour fits a colour name. With no name, or one that has no rule, any colour does."""
    rule = NAMES.get(name or "", Suits((0, 101), (0, 200)))
    hue = (np.degrees(np.arctan2(lab[..., 2], lab[..., 1])) - rule.hue[0]) % 360 + rule.hue[0]
    values = (lab[..., 0], np.hypot(lab[..., 1], lab[..., 2]), hue)
    fits: Mask = np.all([(low <= value) & (value <= high) for value, (low, high) in zip(values, rule, strict=True)], 0)
    return fits


def find_patch(car: Pixels, name: str | None, within: Mask | None = None) -> Box | None:
    """Of the even, suitable patches, the one that most others are like. `within` (h, w) limits where it may lie."""
    side = max(2, round(SIDE_SHARE * min(car.shape[:2])))
    if min(car.shape[:2]) < 4 * side:
        return None
    tops, lefts = (
        np.linspace(a * n, b * n - side, GRID).astype(int) for n, (a, b) in zip(car.shape, BODY, strict=False)
    )
    corners, steps = np.stack(np.meshgrid(lefts, tops), -1).reshape(-1, 2), np.linspace(0, side - 1, 4).astype(int)
    samples = (corners[:, 1, None, None] + steps[:, None], corners[:, 0, None, None] + steps)
    lab = np.ascontiguousarray(to_lab(car[samples]).reshape(len(corners), -1, 3).swapaxes(0, 1))  # sums run quicker
    colours, unevenness = lab.mean(axis=0), np.sqrt(lab.var(axis=0).sum(axis=1))
    fitting = suits(colours, name)
    good = fitting & (unevenness < MOST_UNEVEN) & (True if within is None else within[samples].all(axis=(1, 2)))
    if not good.any():
        return None
    central = np.exp(-8 * (((corners + side / 2) / car.shape[1::-1] - 0.5) ** 2).sum(axis=1))
    support = np.exp(-((distance(colours[good, None], colours[fitting]) / ALIKE) ** 2)) @ central[fitting]
    left, top = corners[good][(support * np.sqrt(central[good]) / (MOST_UNEVEN + unevenness[good])).argmax()].tolist()
    return left, top, left + side, top + side


def cut(image: Pixels, box: Box) -> Pixels:
    return image[box[1] : box[3], box[0] : box[2]]


def inside(box: Box, outer: Box) -> bool:
    return outer[0] <= box[0] < box[2] <= outer[2] and outer[1] <= box[1] < box[3] <= outer[3]
