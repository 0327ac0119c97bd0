"""A painting against an optimizer, on the same picture and goal, with as many edits of the same size."""

from dataclasses import dataclass
from math import inf

from onepix_core.arrays import Progress
from onepix_core.attacks.attack import attack
from onepix_core.attacks.result import Result
from onepix_core.errors import OnepixError
from onepix_core.explain.painting import Attempt, Painting
from onepix_core.models.classifier import Classifier

RIVAL_BUDGET = 500
DRAW_WITHIN = 0.01
"""In margin."""


@dataclass(frozen=True)
class Duel:
    yours: Attempt
    tries: int
    """The visitor's: up to their success, or else all of them."""
    rival: Result
    level: Result | None
    """Where neither had succeeded in `tries`: the optimizer's run with that budget, to see who came closer."""

    @property
    def lead(self) -> float:
        """Above 0 the visitor leads, and below 0 the optimizer: by tries to a success, or else by margin."""
        margin = float(self.rival.goal.margins(self.yours.answer))
        if self.level and not self.level.success:
            return 0 if abs(margin - self.level.margin) < DRAW_WITHIN else margin - self.level.margin
        return (self.rival.found_at or inf) - self.tries if margin > 0 else -inf


def duel(model: Classifier, painting: Painting, optimizer: str, on_progress: Progress | None = None) -> Duel:
    if (yours := painting.best) is None:
        raise OnepixError("Paint a try of your own first: there is none to compare yet.")

    def search(budget: int) -> Result:
        return attack(
            model,
            painting.original,
            optimizer=optimizer,
            pixels=len(yours.edits),
            size=painting.threat.size,
            budget=budget,
            label=painting.goal.true_class,
            target=painting.goal.target,
            on_progress=lambda queries, _: on_progress(queries, budget) if on_progress else None,
        )

    fooled = painting.margin(yours) > 0
    tries = yours.number if fooled else painting.tries
    rival = search(max(tries, RIVAL_BUDGET))
    decided = fooled or (rival.found_at or inf) <= tries
    return Duel(yours, tries, rival, None if decided else search(tries))
