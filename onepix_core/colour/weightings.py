"""What the loss asks of each class, and how much it cares: the study's weights (a) to (f) and its soft labels."""

from collections.abc import Callable

import numpy as np

from onepix_core.arrays import Floats
from onepix_core.colour.lab_space import distance
from onepix_core.colour.schemes import CELL, SCHEMES, Scheme

WIDTH = CELL
"""Of the Gaussians in the weights. The study only drew them; this is one cell."""
SMALL_RISE = 0.3


def gaussian(gaps: Floats, width: float = WIDTH) -> Floats:
    bell: Floats = np.exp(-0.5 * (gaps / width) ** 2)
    return bell


class _Around:
    """Each class's distance from a car's true classes."""

    def __init__(self, centres: Floats, truths: Floats) -> None:
        self.centres, self.gaps = centres, distance(centres[:, None], truths).min(axis=1)
        self.far = self.gaps / self.gaps.max()
        self.at_truth, self.at_farthest = gaussian(self.gaps), self.bell_at(int(self.gaps.argmax()))

    def bell_at(self, index: int) -> Floats:
        return gaussian(distance(self.centres, self.centres[index]))

    def second_extreme(self) -> Floats:
        """The class farthest from both the truth and the farthest class."""
        second = int(np.minimum(self.gaps, distance(self.centres, self.centres[self.gaps.argmax()])).argmax())
        return float(self.far[second]) * self.bell_at(second)


WEIGHTINGS: dict[str, tuple[str, Callable[[_Around], Floats]]] = {
    "ones": ("All ones", lambda at: np.ones_like(at.far)),
    "a": ("(a) Rising from zero", lambda at: at.far),
    "b": ("(b) Falling from one", lambda at: 1 - at.far),
    "c": ("(c) As (a), with a bump of ½", lambda at: at.far + at.at_truth / 2),
    "d": ("(d) As (a), with a bump of 1", lambda at: at.far + at.at_truth),
    "e": ("(e) As (b), with a far rise", lambda at: 1 - at.far + SMALL_RISE * at.at_farthest),
    "f": ("(f) Three Gaussians", lambda at: at.at_truth + 0.8 * (at.at_farthest + at.second_extreme())),
}


def loss_weights(scheme: Scheme, truths: Floats, weighting: str) -> Floats:
    """How much each class counts in the loss, (classes,), for a car's true colours (colours, 3)."""
    return WEIGHTINGS[weighting][1](_Around(scheme.centres, scheme.centres[scheme.classify(truths)]))


def loss_targets(scheme: Scheme, truths: Floats, soft: float = 0, *, exact: bool = False) -> Floats:
    """Ones at the true classes, or Gaussians of width `soft` round their centres or, if `exact`, the colours."""
    classes = scheme.classify(truths)
    if not soft:
        return np.isin(np.arange(len(scheme.centres)), classes).astype(np.float32)
    peaks = truths if exact and scheme is SCHEMES["lab810"] else scheme.centres[classes]
    bells = gaussian(distance(scheme.centres[:, None], peaks), soft)
    targets: Floats = (bells / bells.max(axis=0).clip(1e-30)).max(axis=1)
    return targets
