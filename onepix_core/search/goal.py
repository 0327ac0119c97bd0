"""What the attacker wants, as one number to raise."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from onepix_core.arrays import Floats
from onepix_core.models.answers import Answers

Outcome = Literal["fooled", "missed-target", "fragile", "rejected", "held", "already-wrong"]
"""With "missed-target" the model was fooled too, but into another wrong class than the target.
With "fragile" a robust attack's file fools it, but too few handled copies do."""


class Goal(BaseModel, frozen=True):
    true_class: NonNegativeInt
    target: NonNegativeInt | None = None

    def margins(self, answers: Answers) -> Floats:
        """The logarithm of the fitness, for each image. Above 0 is success, which a rejected image never is.

        Fitness is the best wrong class's confidence over the true class's, or the target's over the best other's.
        """
        named = self.true_class if self.target is None else self.target
        own, rest = answers.logits[..., named], np.delete(answers.logits, named, axis=-1).max(axis=-1)
        return answers.lead(rest, own) if self.target is None else answers.lead(own, rest)

    def clean_margin(self, answer: Answers) -> float:
        """The true class's lead on one image. Below 0, the model is wrong or rejects the image."""
        return float(Goal(true_class=self.true_class, target=self.true_class).margins(answer))

    def outcome(self, answer: Answers) -> Outcome:
        """What one attacked image has achieved."""
        if answer.rejected:
            return "rejected"
        return "fooled" if self.margins(answer) > 0 else "missed-target" if self.clean_margin(answer) < 0 else "held"

    def sides(self, classes: int) -> tuple[list[int], list[int]]:
        """All the classes that the attack may push up, and all that it has to pass."""
        named = self.true_class if self.target is None else self.target
        others = [index for index in range(classes) if index != named]
        return (others, [named]) if self.target is None else ([named], others)

    def contenders(self, answer: Answers) -> tuple[int, int]:
        """The class that the attack is pushing up, and the one that it has to pass."""
        named = self.true_class if self.target is None else self.target
        other = next(int(index) for index in np.argsort(-answer.logits, kind="stable") if index != named)
        return (other, named) if self.target is None else (named, other)
