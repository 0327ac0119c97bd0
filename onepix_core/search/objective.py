"""The one door between optimizers and a model: it scores, counts, records and ends the search."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING, Literal

import numpy as np

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.models.answers import SURE_MARGIN, Answers
from onepix_core.search.goal import Goal
from onepix_core.search.history import MAX_DOTS, Frame, History, bars, still_frame
from onepix_core.search.threat import Threat, as_candidate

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
    answer: Answers


@dataclass(frozen=True)
class Limits:
    budget: int
    time_limit: float | None = None
    stop: Event | None = None


class Objective:
    """Optimizers call it for margins, and read `image`, `threat`, `space`, `clean_margin`, `queries` and `limits`."""

    def __init__(
        self,
        scorer: "Scorer",
        threat: Threat,
        clean: Answers,
        goal: Goal,
        limits: Limits,
        on_progress: Callable[[int, tuple[Frame, ...]], None] | None = None,
    ) -> None:
        self.image, self.limits = scorer.image, limits
        self.clean_margin = float(goal.margins(clean))
        self.queries = 0
        self.best = Scored(as_candidate([]), self.clean_margin, clean)
        self.success: Scored | None = None
        """The latest that the plain pass has confirmed."""
        self.found_at: int | None = None
        """The try, from 1, that first fooled the model."""
        self._highest, self._has_checked = self.clean_margin, False
        self.history = History(still_frame(goal, clean))
        self._scorer, self._goal, self._on_progress = scorer, goal, on_progress
        self._started = time.perf_counter()
        # Success is looked for after each group. Its length follows from the image alone,
        # so that the count of queries does not depend on how a model is scored.
        self._group = 64 if self.image[..., 0].size <= 64 * 64 else 32
        self.restart(threat)

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    def restart(self, threat: Threat) -> None:
        """Search under `threat`. The next candidate becomes the best, so that the closest attempt is a real one."""
        self.threat, self.space = threat, threat.space(self.image.shape)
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
        return self._scorer.gradient(self.threat.image(self.image, edits), *self._goal.contenders(self.best.answer))

    def _try_group(self, group: Ints) -> tuple[Floats, StopReason | None]:
        """The margins of as many of `group` as the limits allow, and the reason to end, if there is one."""
        before, images = self.queries, self.threat.images(self.image, group)
        parts: list[Answers] = []
        for part in self._scorer(images):
            if parts:
                self._report()
            parts.append(part)
            self.queries += len(part)
            if self.limit_reached():
                break
        answers = Answers.joined(parts)
        margins = self._goal.margins(answers)
        confirmed = self._confirm_best(images, answers, margins)

        def scored(index: int) -> Scored:
            return Scored(group[index].copy(), float(margins[index]), answers[index])

        if margins.max() > self._to_beat:
            self.best = scored(int(margins.argmax()))
            self._to_beat = self.best.margin
        if self.found_at is None and margins.max() > 0:
            first = int((margins > 0).argmax())
            self.found_at = before + first + 1
            if self.found_at < self.queries:  # so that a curve crosses the line at the very try
                self._record(self.found_at, scored(first), group[: first + 1], margins[: first + 1])
        if confirmed is None:
            return margins, self.limit_reached()
        self.success = scored(confirmed)
        return margins, "success"

    def _confirm_best(self, images: Pixels, answers: Answers, margins: Floats) -> int | None:
        """The index of the best success that the plain pass agrees with. It corrects those that it checks."""
        while margins[top := int(margins.argmax())] > SURE_MARGIN:
            answers[top] = self._scorer.model.answer(images[top])
            margins[top] = self._goal.margins(answers[top])
            self.queries = min(self.limits.budget, self.queries + self._has_checked)  # one check goes uncounted
            self._has_checked = True
            if margins[top] > 0:
                return top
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
            dots=as_candidate(tried[:MAX_DOTS, varying])[:MAX_DOTS].copy(),
            bars=bars(self._goal, best.answer),
            rejected=bool(best.answer.rejected),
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
