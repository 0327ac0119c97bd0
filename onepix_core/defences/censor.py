"""A censor: it flags an image that has a pixel unlike all of its neighbours, and points at the pixel."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from onepix_core.arrays import Floats, Ints, Mask, Pixels
from onepix_core.defences.filters import neighbours
from onepix_core.errors import OnepixError
from onepix_core.search.disguise import conspicuousness

ALARM_SLOPE = 0.1
"""Logits for each level over the threshold, which shows an attacker the way back under it."""


def oddness(images: Pixels) -> Ints:
    """(n, h, w): each pixel's distance from the neighbour most like it. Photos seldom have a lone hue."""
    planes = images.transpose(3, 0, 1, 2).astype(np.int16, order="C")
    around = neighbours(planes.reshape(-1, *images.shape[1:3]))
    return reduce(np.minimum, (conspicuousness(planes - each.reshape(planes.shape), axis=0) for each in around))


def images_needed(false_alarms: float) -> int:
    if not 0 < false_alarms < 1:
        raise OnepixError(f"false_alarms is a share between 0 and 1, such as 0.05, not {false_alarms}.")
    return math.ceil(round(1 / false_alarms, 6)) - 1


@dataclass(frozen=True)
class Censor:
    threshold: int
    clean_images: int

    @classmethod
    def set_on(cls, clean: Iterable[Pixels], false_alarms: float) -> Self:
        """Choose the threshold that flags, on average, at most `false_alarms` of further images like `clean`."""
        needed = images_needed(false_alarms)
        scores = sorted(int(oddness(image[None]).max()) for image in clean)
        if len(scores) < needed:
            raise OnepixError(
                f"{false_alarms:.2%} false alarms need at least {needed:,} clean images, and there are {len(scores)}."
            )
        return cls(scores[math.ceil(round((len(scores) + 1) * (1 - false_alarms), 6)) - 1], len(scores))

    def suspects(self, images: Pixels) -> Mask:
        return oddness(images) > self.threshold

    def alarm(self, images: Pixels) -> Floats:
        """(n,): 0 for an image that passes, and more the further its oddest pixel is over the threshold."""
        alarm: Floats = ALARM_SLOPE * np.maximum(0, oddness(images).max(axis=(1, 2)) - self.threshold)
        return alarm
