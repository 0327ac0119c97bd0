"""An attack by hand: edits set and cleared one at a time, with undo, and a count of the tries."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from onepix_core.arrays import Pixels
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
    borrowed: bool = False
    """Whether it builds on edits that a search found, and so does not count as the visitor's."""


@dataclass
class Painting:
    original: Pixels
    goal: Goal
    threat: Threat
    attempts: list[Attempt]
    """The undo stack, from the clean image on."""
    tries: int = 0
    best: Attempt = field(init=False)
    """The visitor's first success, or else their closest attempt."""
    best_try: int = 0

    def __post_init__(self) -> None:
        self.best = self.attempts[0]

    @property
    def now(self) -> Attempt:
        return self.attempts[-1]

    @property
    def image(self) -> Pixels:
        return self.threat.image(self.original, self.now.edits)

    def margin(self, attempt: Attempt) -> float:
        return float(self.goal.margins(attempt.answer))

    def set(self, model: Classifier, x: int, y: int, colour: tuple[int, int, int]) -> None:
        """A square that would stick out is moved inside. Past MAX_EDITS, the oldest edit goes."""
        edit = Edit(*np.clip([x, y, *colour], 0, self.threat.space(self.original.shape).upper).tolist())
        kept = [old for old in self.now.edits if old[:2] != edit[:2]]
        self._attempt(model, (*kept, edit)[-MAX_EDITS:], self.now.borrowed and bool(kept))

    def clear(self, model: Classifier, x: int, y: int) -> None:
        kept = tuple(compress(self.now.edits, ~self.threat.covering(self.now.edits, x, y)))
        self._attempt(model, kept, self.now.borrowed and bool(kept))

    def replace(self, model: Classifier, edits: tuple[Edit, ...]) -> None:
        self._attempt(model, edits, borrowed=bool(edits))

    def undo(self) -> None:
        if len(self.attempts) > 1:
            self.attempts.pop()

    def _attempt(self, model: Classifier, edits: tuple[Edit, ...], borrowed: bool) -> None:
        if edits == self.now.edits:
            return
        attempt = Attempt(edits, model.answer(self.threat.image(self.original, edits)), borrowed)
        self.attempts[1:] = [*self.attempts[1:], attempt][-UNDO_STEPS:]
        if edits and not borrowed:
            self.tries += 1
            if not self.best.edits or self.margin(self.best) < min(self.margin(attempt), 0):
                self.best, self.best_try = attempt, self.tries
