"""The one door between optimizers and a model: it scores, counts, records and ends the search."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING, Literal

import numpy as np

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.scoring.near_ties import SURE_MARGIN
from onepix_core.search.goal import Goal
from onepix_core.search.history import MAX_DOTS, Frame, History, bars, still_frame
from onepix_core.search.space import Space

if TYPE_CHECKING:
    from onepix_core.scoring.scorer import Scorer

GRADIENT_QUERIES = 3
StopReason = Literal["success", "budget", "time", "stopped", "already-wrong"]


class SearchOver(Exception):
    """Raised through the optimizer's loop. Not a ValueError, which SciPy would rewrap."""

    def __init__(self, reason: StopReason) -> None:
        self.reason: StopReason = reason


@dataclass(frozen=True)
class Scored:
    edits: Ints
    margin: float
    logits: Floats


@dataclass(frozen=True)
class Limits:
    budget: int
    time_limit: float | None = None
    stop: Event | None = None


class Objective:
    """Optimizers read `image`, `space`, `clean_margin`, `queries` and `limits`, and call it for margins."""

    def __init__(
        self,
        scorer: "Scorer",
        image: Pixels,
        clean_logits: Floats,
        goal: Goal,
        space: Space,
        limits: Limits,
        on_progress: Callable[[int, tuple[Frame, ...]], None] | None = None,
    ) -> None:
        self.image, self.space, self.limits = image, space, limits
        self.clean_margin = float(goal.margins(clean_logits))
        self.queries = 0
        self.best = Scored(np.empty((0, 5), np.int64), self.clean_margin, clean_logits)
        self.history = History(still_frame(goal, clean_logits))
        self._scorer, self._goal, self._on_progress = scorer, goal, on_progress
        self._started = time.perf_counter()
        # Success is looked for after each group. Its length follows from the image alone,
        # so that the count of queries does not depend on how a model is scored.
        self._group = 64 if image.shape[0] * image.shape[1] <= 64 * 64 else 32
        self.forget_best()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    def forget_best(self) -> None:
        """The next candidate becomes the best, however poor: the closest attempt is always a real one."""
        self._to_beat = -np.inf

    def __call__(self, candidates: Ints, heat: Callable[[], Pixels] | None = None) -> Floats:
        """Margins for one generation (n, k, 5), k up to `space.pixels`. Raises SearchOver at the end."""
        candidates = candidates[: self.limits.budget - self.queries]
        margins, done, reason = np.empty(len(candidates)), 0, None
        for logits in self._score(candidates):
            part = slice(done, done + len(logits))
            margins[part] = self._goal.margins(logits)
            top = int(margins[part].argmax())
            if margins[done + top] > self._to_beat:
                self._to_beat = float(margins[done + top])
                self.best = Scored(candidates[done + top].copy(), self._to_beat, logits[top])
            done = part.stop
            self.queries += len(logits)
            reason = self._reason_to_end(whole_group=done % self._group == 0 or done == len(candidates))
            if reason:
                break
            if done < len(candidates):
                self._report()
        if reason or self.history.wants_next():
            self.record(candidates[:done], margins[:done], heat() if heat else None)
        if reason:
            raise SearchOver(reason)
        self._report()
        return margins

    def gradient(self, edits: Ints) -> Floats:
        """White-box: how the margin changes with each byte of the image that has `edits` (k, 5) on it."""
        if self.queries + GRADIENT_QUERIES >= self.limits.budget:  # what is left is better spent on candidates
            return np.zeros(self.image.shape, np.float32)
        self.queries += GRADIENT_QUERIES
        return self._scorer.gradient(edits, *self._goal.contenders(self.best.logits))

    def record(self, candidates: Ints, margins: Floats, heat: Pixels | None = None) -> None:
        varying = (candidates != candidates[:1]).any(axis=(0, 2)) | (len(candidates) == 1)
        frame = Frame(
            queries=self.queries,
            seconds=self.seconds,
            best=self.best.margin,
            mean=float(margins.mean()),
            edits=self.best.edits,
            dots=candidates[:MAX_DOTS, varying].reshape(-1, 5)[:MAX_DOTS].copy(),
            bars=bars(self._goal, self.best.logits),
            heat=heat,
        )
        self.history.add(frame)

    def _score(self, candidates: Ints) -> Iterator[Floats]:
        for start in range(0, len(candidates), self._group):
            yield from self._scorer(candidates[start : start + self._group])

    def _reason_to_end(self, *, whole_group: bool) -> StopReason | None:
        if whole_group and self._to_beat > SURE_MARGIN:
            return "success"
        return self.limit_reached()

    def limit_reached(self) -> StopReason | None:
        if self.queries >= self.limits.budget:
            return "budget"
        if self.limits.stop and self.limits.stop.is_set():
            return "stopped"
        if self.limits.time_limit is not None and self.seconds >= self.limits.time_limit:
            return "time"
        return None

    def _report(self) -> None:
        if self._on_progress:
            paused = time.perf_counter()
            self._on_progress(self.queries, self.history.frames)
            self._started += time.perf_counter() - paused  # a racer waits here for its turn, off the clock
