"""From a network's scores to the colours that it sees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from onepix_core.arrays import Floats
from onepix_core.colour.lab_space import to_hex
from onepix_core.colour.schemes import CELL, Scheme

TOP = 3
NEARBY = np.array([25, CELL + 1, CELL + 1])
"""Classes this near in L, a and b are shades of one paint."""
UNSURE_BELOW = 0.25


@dataclass(frozen=True)
class Reading:
    name: str | None
    confidence: float
    scores: Floats
    """Of every class."""
    colours: Floats
    """(TOP, 3), in CIELAB."""
    strengths: Floats

    @property
    def unsure(self) -> bool:
        return bool(self.strengths[0] < UNSURE_BELOW)

    def record(self) -> dict[str, Any]:
        colours = [
            {"hex": to_hex(lab), "lab": np.round(lab.astype(float), 1).tolist(), "score": round(float(score), 4)}
            for lab, score in zip(self.colours, self.strengths, strict=True)
        ]
        return {"name": self.name, "confidence": round(self.confidence, 4), "unsure": self.unsure, "colours": colours}


def top_colours(scheme: Scheme, scores: Floats, lightness: float) -> tuple[Floats, Floats]:
    """The TOP colours that the scores point to, and their strengths. Each averages a peak with its neighbours."""
    left, colours, strengths = scores + 1e-30, np.zeros((TOP, 3)), np.zeros(TOP)
    for rank in range(TOP):
        peak = left.argmax()
        near = (abs(scheme.centres - scheme.centres[peak]) <= NEARBY).all(axis=1)
        colours[rank], strengths[rank] = np.average(scheme.centres[near], axis=0, weights=left[near]), left[peak]
        left = np.where(near, 1e-30, left)
    if not scheme.has_lightness:
        colours[:, 0] = lightness
    return colours, strengths
