"""The frames of a search, thinned so that any budget gives a bounded history."""

import numpy as np
from pydantic import BaseModel, FiniteFloat, NonNegativeInt

from onepix_core.arrays import Floats
from onepix_core.search.goal import Goal, confidences
from onepix_core.search.stored_arrays import EditRows, HeatMap

MAX_FRAMES = 160
MAX_DOTS = 100
BARS = 4


class Frame(BaseModel, frozen=True):
    queries: NonNegativeInt
    seconds: FiniteFloat
    best: FiniteFloat
    """The highest margin so far, the clean image's included."""
    mean: FiniteFloat
    """The mean margin of this generation."""
    edits: EditRows
    """The best candidate so far."""
    dots: EditRows
    """Up to MAX_DOTS edits of this generation."""
    bars: tuple[tuple[NonNegativeInt, FiniteFloat], ...]
    """(class, confidence) for the best candidate: the true class, then its rivals."""
    heat: HeatMap | None = None
    """Where the optimizer expects gains, if it keeps such a map."""


def bars(goal: Goal, logits: Floats) -> tuple[tuple[int, float], ...]:
    named = [goal.true_class, *([] if goal.target is None else [goal.target])]
    shown = list(dict.fromkeys(named + np.argsort(-logits, kind="stable")[:BARS].tolist()))[:BARS]
    return tuple(zip(shown, confidences(logits)[shown].tolist(), strict=True))


def still_frame(goal: Goal, clean_logits: Floats) -> Frame:
    """The untouched image, before any query."""
    margin, no_edits = float(goal.margins(clean_logits)), np.empty((0, 5), np.int64)
    return Frame(
        queries=0,
        seconds=0,
        best=margin,
        mean=margin,
        edits=no_edits,
        dots=no_edits,
        bars=bars(goal, clean_logits),
    )


class History:
    """Keeps every generation at first, then every second one, then every fourth, and so on."""

    def __init__(self, first: Frame) -> None:
        self.frames: tuple[Frame, ...] = (first,)  # replaced whole, so that another thread may read it at any time
        self._generations = 0
        self._stride = 1

    def wants_next(self) -> bool:
        self._generations += 1
        return (self._generations - 1) % self._stride == 0

    def add(self, frame: Frame) -> None:
        if len(self.frames) >= MAX_FRAMES:
            self.frames = self.frames[::2]
            self._stride *= 2
        self.frames = (*self.frames, frame)
