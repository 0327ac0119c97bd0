"""The frames of a search, thinned so that any budget gives a bounded history."""

import numpy as np
from pydantic import BaseModel, FiniteFloat, NonNegativeInt

from onepix_core.models.answers import Answers
from onepix_core.search.goal import Goal
from onepix_core.search.stored_arrays import EditRows, HeatMap
from onepix_core.search.threat import as_candidate, count_visible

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
    rejected: bool = False
    """Whether a censor rejects the best candidate."""
    heat: HeatMap | None = None
    """Where the optimizer expects gains, if it keeps such a map."""

    @property
    def needed(self) -> int | None:
        """The edits of the smallest success so far, if there is one."""
        return count_visible(self.edits) if self.best > 0 and len(self.edits) else None


def bars(goal: Goal, answer: Answers) -> tuple[tuple[int, float], ...]:
    """A class without a score is left out, or is at 0 if the goal names it. A bare label is at 1."""
    named = [goal.true_class, *([] if goal.target is None else [goal.target])]
    shown = list(dict.fromkeys(named + np.argsort(-answer.logits, kind="stable")[:BARS].tolist()))[:BARS]
    told = {index: float(answer.confidences[index]) for index in shown if answer.has_score(index)}
    told = told or {int(answer.logits.argmax()): 1.0}
    return tuple((index, told.get(index, 0.0)) for index in shown if index in told or index in named)


def still_frame(goal: Goal, clean: Answers) -> Frame:
    """The untouched image, before any query."""
    margin, none = float(goal.margins(clean)), as_candidate([])
    shown, rejected = bars(goal, clean), bool(clean.rejected)
    return Frame(queries=0, seconds=0, best=margin, mean=margin, edits=none, dots=none, bars=shown, rejected=rejected)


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
