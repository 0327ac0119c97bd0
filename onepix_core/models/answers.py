"""What a model makes of images: a logit for each class, and whether a defence rejects the image."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from onepix_core.arrays import Floats, Ints, Mask

SURE_MARGIN = 2e-4
"""A lead that rounding cannot undo."""
REJECTED = -1
"""In place of a class index."""
FLAGGED = "flagged"
"""In place of a label."""


@dataclass(frozen=True)
class Answers:
    """For a batch of images, or, once indexed, for one."""

    logits: Floats
    """(..., classes)."""
    alarm: Floats
    """(...): 0 where the model answers. Where it rejects the image, how strongly, in logits."""

    @classmethod
    def of(cls, logits: Floats, alarm: Floats | float = 0) -> Self:
        return cls(logits, np.full(logits.shape[:-1], alarm, float))

    @classmethod
    def joined(cls, parts: Iterable["Answers"]) -> Self:
        logits, alarms = zip(*((part.logits, part.alarm) for part in parts), strict=True)
        return cls(np.concatenate(logits), np.concatenate(alarms))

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

    def label(self, labels: Sequence[str]) -> str:
        """One image's top label, or FLAGGED."""
        return FLAGGED if self.rejected else labels[int(self.logits.argmax())]

    def lead(self, ahead: Floats, behind: Floats) -> Floats:
        """How far the logits `ahead` (...) pass those `behind`. On a rejected image they trail the alarm instead."""
        lead: Floats = ahead - np.where(self.rejected, self.logits.max(axis=-1) + self.alarm, behind)
        return lead

    def __len__(self) -> int:
        return len(self.alarm)

    def __iter__(self) -> Iterator["Answers"]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> "Answers":
        return Answers(self.logits[index], self.alarm[index])

    def __setitem__(self, index: Any, other: "Answers") -> None:
        self.logits[index], self.alarm[index] = other.logits, other.alarm
