"""The objective of a robust attack, which scores each candidate on several handled copies of the photo.

Each copy is a query. A candidate always looks better on the copies that picked it than on others, so it is a success
only once it has held on fresh ones too. That check also shows how high a margin is `enough`.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from onepix_core.arrays import Floats, Ints
from onepix_core.models.answers import Answers
from onepix_core.search.handled_copies import HandledCopies
from onepix_core.search.objective import GRADIENT_QUERIES, Objective
from onepix_core.search.threat import as_candidate

COPIES = 3  # the same for every candidate, so that margins can be compared
GRADIENT_COPIES = 2  # fresh for each gradient
CHECKS = {"fewest": (4, 8), "first": (4, 8, 12)}
"""Fresh copies, in rounds, each of which may end a check. A search that ends at its first success can afford more."""
SPREADS = 1.6  # their mean margin must be this many standard deviations above 0, which leaves 95% of copies there
MEMORY = 0.7  # the spread shrinks with the count of dots, so each gradient's copies update it
WORTH_A_CHECK = (0.4, 0.9)
"""A check costs two gradients. So one of their candidates gets it only with at most this share of the last success's
dots: in the first half of the budget, and in the second."""


class HandledObjective(Objective):
    _cost, _gradient_cost = COPIES, GRADIENT_COPIES * GRADIENT_QUERIES

    def __init__(self, copies: HandledCopies, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._copies, self._handlings = copies, copies.draw(COPIES)
        self._scored_afresh = False

    @cached_property
    def clean_margin(self) -> float:
        """On the copies that candidates are scored on. Like the clean prediction, it goes uncounted."""
        answers = Answers.joined(self._scorer(self._copies.views(as_candidate([]), self._handlings)))
        return float(self._goal.margins(_mean(answers))[0])

    def _answers(self, group: Ints) -> Answers:
        self._scored_afresh = False
        views = np.concatenate([self._copies.views(edits, self._handlings) for edits in group])
        answers = self._score(views[: self.queries_left])
        return Answers.joined(_mean(answers[start : start + COPIES]) for start in range(0, len(answers), COPIES))

    def _gradient(self, edits: Ints, ahead: list[int], behind: list[int]) -> tuple[Answers, Floats]:
        self._scored_afresh, handlings = True, self._copies.draw(GRADIENT_COPIES)
        answers, gradients = self._scorer.gradients(self._copies.views(edits, handlings), ahead, behind)
        wanted = SPREADS * self._goal.margins(answers).std(ddof=1)
        self.enough = float(np.sqrt(np.average([self.enough**2, wanted**2], weights=[MEMORY, 1 - MEMORY])))
        return _mean(answers), np.mean(list(map(self._copies.unshifted, gradients, handlings)), axis=0)

    def _confirm(self, group: Ints, answers: Answers, margins: Floats) -> int | None:
        rounds = CHECKS["fewest" if self.fewest else "first"]
        hopefuls = self._hopefuls(group, margins)
        if not hopefuls or self.queries_left < sum(rounds):
            return None
        index, fresh = hopefuls[0], np.empty(0)
        if self._scored_afresh and self.success:
            share = WORTH_A_CHECK[2 * self.queries > self.limits.budget]
            if len(group[index]) > max(1, share * len(self.success.edits)):
                return None
        for count in rounds:
            views = self._copies.views(group[index], self._copies.draw(count))
            fresh = np.append(fresh, self._goal.margins(self._score(views)))
            if self._limit_reached() and len(fresh) < sum(rounds):
                return None
            if (spare := fresh.mean() - SPREADS * fresh.std(ddof=1)) <= 0:
                break
        if self._scored_afresh:
            margins[index] = fresh.mean()
        if answers.gives != "label":  # a label fools the model or does not, so there is no higher margin to ask for
            self.enough = float(margins[index] - spare)
        return index if spare > 0 else None

    def _standing(self, margins: Floats, confirmed: int | None) -> Floats:
        """Only a confirmed candidate stands above 0, however high another's margin is."""
        standing: Floats = np.minimum(margins - self.enough, 0)
        if confirmed is not None:
            standing[confirmed] = max(margins[confirmed] - self.enough, 0.01)
        return standing


def _mean(answers: Answers) -> Answers:
    """A batch of one, with the mean logits. It is rejected if any copy is."""
    return replace(answers, logits=answers.logits.mean(axis=0)[None], alarm=answers.alarm.mean()[None])
