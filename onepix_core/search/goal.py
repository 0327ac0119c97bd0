"""What the attacker wants, as one number to raise."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from onepix_core.arrays import Floats

Outcome = Literal["fooled", "missed-target", "held", "already-wrong"]
"""With "missed-target" the model was fooled too, but into another wrong class than the target."""


class Goal(BaseModel, frozen=True):
    true_class: NonNegativeInt
    target: NonNegativeInt | None = None
    alarm: NonNegativeInt | None = None
    """A censor's class for the images that it flags. That answer is no success."""

    def margins(self, logits: Floats) -> Floats:
        """The logarithm of the fitness `f = p_a / p_t` for logits (..., classes); above 0 is success.

        With a target, `f` is the target's confidence over the best other class's.
        """
        pivot = self.true_class if self.target is None else self.target
        others = logits.copy()
        pivots = [pivot] if self.alarm is None or self.target is not None else [pivot, self.alarm]
        others[..., pivots] = -np.inf
        lead: Floats = others.max(axis=-1) - logits[..., pivots].max(axis=-1)
        return lead if self.target is None else -lead

    def outcome(self, logits: Floats) -> Outcome:
        """What an attacked image with these logits (classes,) has achieved."""
        if self.margins(logits) > 0:
            return "fooled"
        return "missed-target" if self.model_copy(update={"target": None}).margins(logits) > 0 else "held"

    def met_by(self, answer: int) -> bool:
        return answer not in (self.true_class, self.alarm) if self.target is None else answer == self.target

    def contenders(self, logits: Floats) -> tuple[int, int]:
        """The class that the attack is pushing up, and the one that it has to pass."""
        pivot = self.true_class if self.target is None else self.target
        other = next(int(index) for index in np.argsort(-logits, kind="stable") if index != pivot)
        return (other, pivot) if self.target is None else (pivot, other)


def confidences(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max())
    shares: Floats = weights / weights.sum()
    return shares
