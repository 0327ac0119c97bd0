"""The one door between optimizers and a model: it scores, counts, records and ends the search."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING, Literal

import numpy as np

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.models.answers import SURE_MARGIN, Answers
from onepix_core.search.goal import Goal
from onepix_core.search.history import MAX_DOTS, Frame, History, bars, still_frame
from onepix_core.search.threat import Threat, as_candidate, count_visible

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
        self.clean_margin = float(goal.margins(clean))
        self.queries = 0
        self.best = Scored(as_candidate([]), self.clean_margin, clean)
        self.success: Scored | None = None
        """The one with the fewest edits that the plain pass has confirmed."""
        self.found_at: int | None = None
        """The try, from 1, that first fooled the model."""
        self._highest, self._has_checked = self.clean_margin, False
        self.history = History(still_frame(goal, clean))
        self._scorer, self._goal, self._on_progress = scorer, goal, on_progress
        self._started = time.perf_counter()
        # Success is looked for after each group. Its length follows from the image alone,
        # so that the count of queries does not depend on how a model is scored.
        self._group = 64 if self.image[..., 0].size <= 64 * 64 else 32
        self.threat, self.space = threat, threat.space(self.image.shape)
        self._to_beat = -np.inf  # so that the closest attempt is a real one, however poor
        self._stage_ends: float | None = None

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def queries_left(self) -> int:
        return self.limits.budget - self.queries

    def __call__(self, candidates: Ints, heat: Callable[[], Pixels] | None = None) -> Floats:
        """Margins for one generation (n, k, 5), k up to `space.pixels`. Raises SearchOver at the end."""
        margins, earlier = np.empty(0), self.success
        while len(margins) < len(candidates) and not (len(margins) and self._reason_to_end()):
            if len(margins):
                self._report()
            group = candidates[len(margins) :][: min(self._group, self.queries_left)]
            images = self.threat.images(self.image, group)
            margins = np.append(margins, self._judge(group, images, self._score(images)))
        self._end_generation(candidates[: len(margins)], margins, self.success is not earlier, heat)
        return margins

    def gradient(self, edits: Ints) -> Floats:
        """White-box: how the margin changes with each byte of the image that has `edits` (k, 5) on it."""
        if self.queries_left <= GRADIENT_QUERIES:  # what is left is better spent on candidates
            return np.zeros(self.image.shape, np.float32)
        self.queries += GRADIENT_QUERIES
        ahead, behind = self._goal.contenders(self.best.answer)
        return self._scorer.gradient(self.threat.image(self.image, edits), [ahead], [behind])[1]

    def margin_and_gradient(self, edits: Ints) -> tuple[float, Floats]:
        """White-box: try one candidate (k, 5), and take the gradient there of a margin that counts every rival."""
        if self.queries_left <= GRADIENT_QUERIES:
            return float(self(edits[None])[0]), np.zeros(self.image.shape, np.float32)
        images, earlier = self.threat.images(self.image, edits[None]), self.success
        answers, gradient = self._scorer.gradient(images[0], *self._goal.sides(len(self.best.answer.logits)))
        self.queries += GRADIENT_QUERIES
        margins = self._judge(edits[None], images, answers)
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

    def _score(self, images: Pixels) -> Answers:
        """For as many of `images` as the limits allow."""
        parts: list[Answers] = []
        for part in self._scorer(images):
            if parts:
                self._report()
            parts.append(part)
            self.queries += len(part)
            if self._limit_reached():
                break
        return Answers.joined(parts)

    def _judge(self, group: Ints, images: Pixels, answers: Answers) -> Floats:
        """The margins of the tries just counted. It notes the best, the first success, and any new success."""
        margins, before = self._goal.margins(answers), self.queries - len(answers)
        confirmed = self._confirm(group, images, answers, margins)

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
        if confirmed is not None:
            self.success = scored(confirmed)
        return margins

    def _confirm(self, group: Ints, images: Pixels, answers: Answers, margins: Floats) -> int | None:
        """The index of the best new success that the plain pass agrees with. It corrects those that it checks."""
        sure = np.flatnonzero(margins > SURE_MARGIN)
        counts = {int(index): count_visible(group[index]) if self.fewest else 0 for index in sure}
        for index in sorted(counts, key=lambda index: (counts[index], -margins[index])):
            if self.success and counts[index] >= count_visible(self.success.edits):
                break
            answers[index] = self._scorer.model.answer(images[index])
            margins[index] = self._goal.margins(answers[index])
            self.queries = min(self.limits.budget, self.queries + self._has_checked)  # one check goes uncounted
            self._has_checked = True
            if margins[index] > 0:
                return index
            self._scorer.run_plain()
        return None

    def _end_generation(
        self, tried: Ints, margins: Floats, new_success: bool, heat: Callable[[], Pixels] | None = None
    ) -> None:
        reason = self._reason_to_end()
        if reason or new_success or self.history.wants_next():
            self._record(self.queries, self.success or self.best, tried, margins, heat)
        if reason:
            raise SearchOver(reason)
        self._report()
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
            mean=float(margins.mean()),
            edits=best.edits,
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

    def _report(self) -> None:
        if self._on_progress:
            paused = time.perf_counter()
            self._on_progress(self.queries, self.history.frames)
            self._started += time.perf_counter() - paused  # a racer waits here for its turn, off the clock
