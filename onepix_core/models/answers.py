"""What a model makes of images: a logit for each class, and whether a defence rejects the image."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from onepix_core.arrays import Floats, Ints, Mask

SURE_MARGIN = 2e-4
"""A lead that rounding cannot undo."""
REJECTED = -1
"""In place of a class index."""
FLAGGED = "flagged"
"""In place of a label."""
Gives = Literal["gradients", "scores", "top", "label"]
"""What can be read from a model, from most to least: "top" is the scores of its top few classes."""


@dataclass(frozen=True)
class Answers:
    """For a batch of images, or, once indexed, for one."""

    logits: Floats
    """(..., classes)."""
    alarm: Floats
    """(...): 0 where the model answers. Where it rejects the image, how strongly, in logits."""
    gives: Gives = "scores"
    """With "top" or "label", some or all of the logits are stand-ins: see `has_score`."""

    @classmethod
    def of(cls, logits: Floats, alarm: Floats | float = 0, gives: Gives = "scores") -> Self:
        return cls(logits, np.full(logits.shape[:-1], alarm, float), gives)

    @classmethod
    def joined(cls, parts: Iterable["Answers"]) -> Self:
        logits, alarms, gives = zip(*((part.logits, part.alarm, part.gives) for part in parts), strict=True)
        return cls(np.concatenate(logits), np.concatenate(alarms), gives[-1])

    @property
    def rejected(self) -> Mask:
        return self.alarm > 0

    @property
    def classes(self) -> Ints:
        """Each image's top class, or REJECTED."""
        return np.where(self.rejected, REJECTED, self.logits.argmax(axis=-1))

    @property
    def confidences(self) -> Floats:
        """The softmax of the logits, (..., classes)."""
        weights = np.exp(self.logits - self.logits.max(axis=-1, keepdims=True))
        shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
        return shares

    @property
    def top_lead(self) -> Floats:
        """How far each image's highest logit is above its next."""
        runner_up, top = np.moveaxis(np.partition(self.logits, -2)[..., -2:], -1, 0)
        lead: Floats = top - runner_up
        return lead

    def label(self, labels: Sequence[str]) -> str:
        """One image's top label, or FLAGGED."""
        return FLAGGED if self.rejected else labels[int(self.logits.argmax())]

    def has_score(self, index: int) -> bool:
        """Whether the model itself gave one image's confidence in this class."""
        return self.gives != "label" and (self.gives != "top" or bool(self.logits[index] > self.logits.min()))

    def lead(self, ahead: Floats, behind: Floats) -> Floats:
        """How far the logits `ahead` (...) pass those `behind`. On a rejected image they trail the alarm instead."""
        lead: Floats = ahead - np.where(self.rejected, self.logits.max(axis=-1) + self.alarm, behind)
        return lead

    def __len__(self) -> int:
        return len(self.alarm)

    def __iter__(self) -> Iterator["Answers"]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> "Answers":
        return Answers(self.logits[index], self.alarm[index], self.gives)

    def __setitem__(self, index: Any, other: "Answers") -> None:
        self.logits[index], self.alarm[index] = other.logits, other.alarm
