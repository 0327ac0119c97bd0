"""An attack by hand: edits set and cleared one at a time, with undo, and a count of the tries."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.images.colours import to_grey
from onepix_core.models.answers import Answers
from onepix_core.models.classifier import Classifier
from onepix_core.search.goal import Goal
from onepix_core.search.threat import Edit, Threat

MAX_EDITS = 100
UNDO_STEPS = 200


@dataclass(frozen=True)
class Attempt:
    edits: tuple[Edit, ...]
    answer: Answers
    number: int = 0
    """Which of the visitor's tries it was, from 1; 0 if it was none."""
    borrowed: bool = False
    """Whether it has an edit at a place that a search gave away, and so is not the visitor's own."""


@dataclass
class Painting:
    original: Pixels
    goal: Goal
    threat: Threat
    """Its size is the brush's."""
    attempts: list[Attempt]
    """The undo stack, from the clean image on."""
    tries: int = 0
    best: Attempt | None = None
    """The visitor's own first success with the fewest edits, or else their closest attempt."""
    _given_away: frozenset[tuple[int, int]] = frozenset()

    @property
    def now(self) -> Attempt:
        return self.attempts[-1]

    @property
    def image(self) -> Pixels:
        return self.threat.image(self.original, self.now.edits)

    def margin(self, attempt: Attempt) -> float:
        return float(self.goal.margins(attempt.answer))

    def set(self, model: Classifier, x: int, y: int, colour: tuple[int, int, int]) -> None:
        """Move a square that would stick out inside, and grey it if the threat is. Past MAX_EDITS, the oldest goes."""
        row = np.clip([x, y, *colour], 0, self.threat.space(self.original.shape).upper)
        if self.threat.grey:
            row[2:] = to_grey(row[2:].astype(np.uint8))
        edit = Edit(*row.tolist())
        kept = [old for old in self.now.edits if old[:2] != edit[:2]]
        self._attempt(model, (*kept, edit)[-MAX_EDITS:])

    def clear(self, model: Classifier, x: int, y: int) -> None:
        self._attempt(model, tuple(compress(self.now.edits, ~self.threat.covering(self.now.edits, x, y))))

    def clear_all(self, model: Classifier) -> None:
        """A success is put aside, so that the next can be judged. The tries go on, for what they taught is kept."""
        if self.best and self.margin(self.best) > 0:
            self.best = None
        self._attempt(model, ())

    def borrow(self, model: Classifier, edits: Sequence[Edit]) -> None:
        """Show the edits that a search found. That is no try."""
        self._given_away |= {(edit.x, edit.y) for edit in edits}
        self._attempt(model, tuple(edits), is_try=False)

    def undo(self) -> None:
        if len(self.attempts) > 1:
            self.attempts.pop()
            self._keep_if_best(self.now)

    def _attempt(self, model: Classifier, edits: tuple[Edit, ...], *, is_try: bool = True) -> None:
        if edits == self.now.edits:
            return
        number = self.tries + 1 if edits and is_try else 0
        borrowed = any(edit[:2] in self._given_away for edit in edits)
        attempt = Attempt(edits, model.answer(self.threat.image(self.original, edits)), number, borrowed)
        self.attempts[1:] = [*self.attempts[1:], attempt][-UNDO_STEPS:]
        self.tries = number or self.tries
        self._keep_if_best(attempt)

    def _keep_if_best(self, attempt: Attempt) -> None:
        def merit(each: Attempt) -> tuple[float, int, int]:
            return min(self.margin(each), 0), -len(each.edits), -each.number

        if attempt.number and not attempt.borrowed:
            self.best = max(self.best or attempt, attempt, key=merit)
