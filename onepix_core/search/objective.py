"""The one door between optimizers and a model: it scores, counts, records and ends the search."""

import time
from collections.abc import Callable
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
        self.success: Scored | None = None
        """The latest that the plain pass has confirmed."""
        self.found_at: int | None = None
        """The try, from 1, that first fooled the model."""
        self._highest, self._has_checked = self.clean_margin, False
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
        margins, reason = np.empty(0), None
        while len(margins) < len(candidates) and not reason:
            if len(margins):
                self._report()
            group = candidates[len(margins) :][: min(self._group, self.limits.budget - self.queries)]
            more, reason = self._try_group(group)
            margins = np.append(margins, more)
        if reason or self.history.wants_next():
            self._record(self.queries, self.success or self.best, candidates[: len(margins)], margins, heat)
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

    def _try_group(self, group: Ints) -> tuple[Floats, StopReason | None]:
        """The margins of as many of `group` as the limits allow, and the reason to end, if there is one."""
        before = self.queries
        parts: list[Floats] = []
        for part in self._scorer(group):
            if parts:
                self._report()
            parts.append(part)
            self.queries += len(part)
            if self.limit_reached():
                break
        logits = np.concatenate(parts)
        margins = self._goal.margins(logits)
        success = self._confirm_best(group, logits, margins)

        def scored(index: int) -> Scored:
            return Scored(group[index].copy(), float(margins[index]), logits[index])

        if margins.max() > self._to_beat:
            self.best = scored(int(margins.argmax()))
            self._to_beat = self.best.margin
        if self.found_at is None and margins.max() > 0:
            first = int((margins > 0).argmax())
            self.found_at = before + first + 1
            if self.found_at < self.queries:  # so that a curve crosses the line at the very try
                self._record(self.found_at, scored(first), group[: first + 1], margins[: first + 1])
        self.success = success or self.success
        return margins, "success" if success else self.limit_reached()

    def _confirm_best(self, group: Ints, logits: Floats, margins: Floats) -> Scored | None:
        """The best success that the plain pass agrees with. Those that it rejects get its logits and margins."""
        while margins[top := int(margins.argmax())] > SURE_MARGIN:
            logits[top] = self._scorer.plain(group[top])
            self.queries = min(self.limits.budget, self.queries + self._has_checked)  # one check goes uncounted
            self._has_checked = True
            margins[top] = self._goal.margins(logits[top])
            if margins[top] > 0:
                return Scored(group[top].copy(), float(margins[top]), logits[top])
            self._scorer.run_plain()
        return None

    def _record(
        self, queries: int, best: Scored, tried: Ints, margins: Floats, heat: Callable[[], Pixels] | None = None
    ) -> None:
        varying = (tried != tried[:1]).any(axis=(0, 2)) | (len(tried) == 1)
        self._highest = max(self._highest, best.margin)
        frame = Frame(
            queries=queries,
            seconds=self.seconds,
            best=self._highest,
            mean=float(margins.mean()),
            edits=best.edits,
            dots=tried[:MAX_DOTS, varying].reshape(-1, 5)[:MAX_DOTS].copy(),
            bars=bars(self._goal, best.logits),
            heat=heat() if heat else None,
        )
        self.history.add(frame)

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
