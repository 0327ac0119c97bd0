"""The part of a search's view that does not change while it runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from onepix_core.arrays import Floats, Pixels
from onepix_core.attacks.result import Result
from onepix_core.images.encoding import png_uri
from onepix_core.models.answers import Answers
from onepix_core.search.goal import Goal


@dataclass(frozen=True)
class Scene:
    labels: tuple[str, ...]
    original: Pixels
    clean: Answers
    goal: Goal
    size: int = 1
    photo_uri: str | None = None
    credit: str = ""

    @classmethod
    def of(cls, result: Result) -> Self:
        photo = png_uri(result.original)
        return cls(result.labels, result.original, result.clean, result.goal, result.settings.size, photo)

    @cached_property
    def shares(self) -> Floats:
        """The clean confidences as a frame's bars would have them: 0 where the model gave no score."""
        clean = self.clean
        if clean.gives == "label":
            return np.where(np.arange(len(self.labels)) == clean.logits.argmax(), 1.0, 0.0)
        return clean.confidences * [clean.has_score(index) for index in range(len(self.labels))]

    @cached_property
    def image_uri(self) -> str:
        return png_uri(self.original)
