"""The one door between optimizers and a model: it scores, counts, records and ends the search."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from threading import Event
from typing import TYPE_CHECKING, Literal

import numpy as np

from onepix_core.arrays import Floats, Ints, Mask, Pixels, is_small
from onepix_core.models.answers import SURE_MARGIN, Answers
from onepix_core.search.goal import Goal
from onepix_core.search.history import MAX_DOTS, Frame, History, bars, still_frame
from onepix_core.search.threat import Threat, as_candidate, count_visible, visible_edits

if TYPE_CHECKING:
    from onepix_core.scoring.scorer import Scorer

GRADIENT_QUERIES = 3
StopReason = Literal["success", "budget", "time", "stopped", "already-wrong"]


class SearchOver(Exception):
    """Raised through the optimizer's loop. Not a ValueError, which SciPy would rewrap."""

    def __init__(self, reason: StopReason) -> None:
        self.reason: StopReason = reason


class _StageOver(Exception):
    pass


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
    """Optimizers call it for margins, and read `image`, `threat`, `space`, `clean_margin`, `queries` and `limits`.

    It ends the search at the first success. With `fewest` it goes on, and keeps each success with fewer edits.
    """

    enough = 0.0
    """The margin that a candidate must pass to be checked as a success."""
    _cost = 1
    """The queries that a candidate takes,"""
    _gradient_cost = GRADIENT_QUERIES
    """and a gradient."""

    def __init__(
        self,
        scorer: "Scorer",
        threat: Threat,
        clean: Answers,
        goal: Goal,
        limits: Limits,
        on_progress: Callable[[int, tuple[Frame, ...]], None] | None = None,
        *,
        fewest: bool = False,
    ) -> None:
        self.image, self.limits, self.fewest = scorer.image, limits, fewest
        self.queries = 0
        self.best = self._clean = Scored(as_candidate([]), float(goal.margins(clean)), clean)
        self.successes: list[Scored] = []
        """Those that have been confirmed, each with fewer edits than the last."""
        self.found_at: int | None = None
        """The try, from 1, that first fooled the model."""
        self._highest, self._has_checked = self._clean.margin, False
        self.history = History(still_frame(goal, clean))
        self._scorer, self._goal, self._on_progress = scorer, goal, on_progress
        self._started = time.perf_counter()
        # Success is looked for after each group. Its length follows from the image alone,
        # so that the count of queries does not depend on how a model is scored.
        self._group = 64 if is_small(self.image.shape) else 32
        self.threat, self.space = threat, threat.space(self.image.shape)
        self._to_beat = -np.inf  # so that the closest attempt is a real one, however poor
        self._stage_ends: float | None = None

    @cached_property
    def clean_margin(self) -> float:
        return self._clean.margin

    @property
    def success(self) -> Scored | None:
        return self.successes[-1] if self.successes else None

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def queries_left(self) -> int:
        return self.limits.budget - self.queries

    def __call__(self, candidates: Ints, heat: Callable[[], Pixels] | None = None) -> Floats:
        """Margins for one generation (n, k, 5). Raises SearchOver at the end.

        A candidate with more edits than the threat allows is scored and counted, but can never be the result.
        """
        candidates, margins, earlier = self.threat.allowed(candidates), np.empty(0), self.success
        while len(margins) < len(candidates) and not (len(margins) and self._reason_to_end()):
            if len(margins):
                self.report()
            group = candidates[len(margins) :][: max(1, min(self._group, self.queries_left) // self._cost)]
            answers = self._answers(group)  # a stop or a time limit may cut them short
            margins = np.append(margins, self._judge(group[: len(answers)], answers))
        self._end_generation(candidates[: len(margins)], margins, self.success is not earlier, heat)
        return margins

    def gradient(self, edits: Ints) -> Floats:
        """White-box: how the margin changes with each byte of the image that has `edits` (k, 5) on it."""
        if self.queries_left <= self._gradient_cost:  # what is left is better spent on candidates
            return np.zeros(self.image.shape, np.float32)
        self.queries += self._gradient_cost
        ahead, behind = self._goal.contenders(self.best.answer)
        return self._gradient(edits, [ahead], [behind])[1]

    def margin_and_gradient(self, edits: Ints) -> tuple[float, Floats]:
        """White-box: try one candidate (k, 5), and take the gradient there of a margin that counts every rival."""
        if self.queries_left <= self._gradient_cost:
            return float(self(edits[None])[0]), np.zeros(self.image.shape, np.float32)
        earlier = self.success
        answers, gradient = self._gradient(edits, *self._goal.sides(len(self.best.answer.logits)))
        self.queries += self._gradient_cost
        margins = self._judge(edits[None], answers)
        self._end_generation(edits[None], margins, self.success is not earlier)
        return float(margins[0]), gradient

    @contextmanager
    def stage(self, pixels: int, queries: float = np.inf) -> Iterator[None]:
        """Run a search with up to `pixels` edits in this block. A new success ends the block, as do `queries`."""
        whole = self.threat, self.space
        self.threat = self.threat._replace(pixels=pixels)
        self.space, self._stage_ends = self.threat.space(self.image.shape), self.queries + queries
        with suppress(_StageOver):
            yield
        (self.threat, self.space), self._stage_ends = whole, None

    def end_on(self, candidate: Scored) -> None:
        """Add a last frame, for a result that was chosen after the search."""
        self._record(self.queries, candidate, candidate.edits[None], np.array([candidate.margin + self.enough]))

    def _answers(self, group: Ints) -> Answers:
        """One for each candidate, as far as the limits allow."""
        return self._score(self.threat.images(self.image, group))

    def _gradient(self, edits: Ints, ahead: list[int], behind: list[int]) -> tuple[Answers, Floats]:
        answers, gradients = self._scorer.gradients(self.threat.images(self.image, edits[None]), ahead, behind)
        return answers, gradients[0]

    def _score(self, images: Pixels) -> Answers:
        """For as many of `images` as the limits allow."""
        parts: list[Answers] = []
        for part in self._scorer(images):
            if parts:
                self.report()
            parts.append(part)
            self.queries += len(part)
            if self._limit_reached():
                break
        return Answers.joined(parts)

    def _judge(self, group: Ints, answers: Answers) -> Floats:
        """The margins of the tries just counted. It notes the best, the first success, and any new success."""
        margins, before = self._goal.margins(answers), self.queries - len(answers)
        confirmed = self._confirm(group, answers, margins)
        ranked = np.where(self._within_count(group), margins, -np.inf)
        standing = self._standing(ranked, confirmed)

        def scored(index: int) -> Scored:
            return Scored(group[index].copy(), float(standing[index]), answers[index])

        if ranked.max() > self._to_beat:
            self.best, self._to_beat = scored(int(ranked.argmax())), ranked.max()
        if self.found_at is None and standing.max() > 0:
            first = int((standing > 0).argmax())
            self.found_at = self.queries if self.threat.robust else before + first + 1
            if self.found_at < self.queries:  # so that a curve crosses the line at the very try
                self._record(self.found_at, scored(first), group[: first + 1], margins[: first + 1])
        if confirmed is not None:
            self.successes.append(scored(confirmed))
        return margins

    def _within_count(self, group: Ints) -> Mask:
        if group.shape[1] <= self.threat.pixels:
            return np.ones(len(group), bool)
        return np.array([count_visible(edits) <= self.threat.pixels for edits in group])

    def _standing(self, margins: Floats, confirmed: int | None) -> Floats:
        """The margins as frames show them, where above 0 means fooled."""
        return margins

    def _confirm(self, group: Ints, answers: Answers, margins: Floats) -> int | None:
        """The index of the best new success that the plain pass agrees with. It corrects those that it checks."""
        for index in self._hopefuls(group, margins):
            answers[index] = self._scorer.model.answer(self.threat.image(self.image, group[index]))
            margins[index] = self._goal.margins(answers[index])
            self.queries = min(self.limits.budget, self.queries + self._has_checked)  # one check goes uncounted
            self._has_checked = True
            if margins[index] > 0:
                return index
            self._scorer.run_plain()
        return None

    def _hopefuls(self, group: Ints, margins: Floats) -> list[int]:
        """The candidates that would be a new success if they held, the best first."""
        sure = np.flatnonzero((margins > self.enough + SURE_MARGIN) & self._within_count(group))
        counts = {int(index): count_visible(group[index]) if self.fewest else 0 for index in sure}
        to_beat = count_visible(self.success.edits) if self.success else np.inf
        return sorted((i for i in counts if counts[i] < to_beat), key=lambda i: (counts[i], -margins[i]))

    def _end_generation(
        self, tried: Ints, margins: Floats, new_success: bool, heat: Callable[[], Pixels] | None = None
    ) -> None:
        reason = self._reason_to_end()
        if reason or new_success or self.history.wants_next():
            self._record(self.queries, self.success or self.best, tried, margins, heat)
        if reason:
            raise SearchOver(reason)
        self.report()
        if self._stage_ends is not None and (new_success or self.queries >= self._stage_ends):
            raise _StageOver

    def _reason_to_end(self) -> StopReason | None:
        if self.success and not (self.fewest and count_visible(self.success.edits) > 1):
            return "success"
        return self._limit_reached()

    def _record(
        self, queries: int, best: Scored, tried: Ints, margins: Floats, heat: Callable[[], Pixels] | None = None
    ) -> None:
        varying = (tried != tried[:1]).any(axis=(0, 2)) | (len(tried) == 1)
        self._highest = max(self._highest, best.margin)
        frame = Frame(
            queries=queries,
            seconds=self.seconds,
            best=self._highest,
            mean=float(margins.mean()) - self.enough,
            edits=as_candidate(visible_edits(best.edits)),
            dots=as_candidate(tried[:MAX_DOTS, varying])[:MAX_DOTS].copy(),
            bars=bars(self._goal, best.answer),
            rejected=bool(best.answer.rejected),
            heat=heat() if heat else None,
        )
        self.history.add(frame)

    def _limit_reached(self) -> StopReason | None:
        if self.queries >= self.limits.budget:
            return "budget"
        if self.limits.stop and self.limits.stop.is_set():
            return "stopped"
        if self.limits.time_limit is not None and self.seconds >= self.limits.time_limit:
            return "time"
        return None

    def report(self) -> None:
        """Tell whoever watches of the progress so far."""
        if self._on_progress:
            paused = time.perf_counter()
            self._on_progress(self.queries, self.history.frames)
            self._started += time.perf_counter() - paused  # a racer waits here for its turn, off the clock
