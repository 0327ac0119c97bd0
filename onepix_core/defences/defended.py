"""A model behind a filter, and one behind a censor."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.defences.censor import Censor
from onepix_core.models.answers import Answers
from onepix_core.models.classifier import Classifier, Forward
from onepix_core.models.defended import Defended


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Filtered(Defended):
    """Each image goes through a filter before the model sees it."""

    filter: Callable[[Pixels], Pixels]

    def answers(self, images: Pixels, forward: Forward | None = None) -> Answers:
        return self.inner.answers(self.filter(images), forward)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Censored(Defended):
    """An image that the censor flags is rejected."""

    censor: Censor

    def answers(self, images: Pixels, forward: Forward | None = None) -> Answers:
        return replace(self.inner.answers(images, forward), alarm=self.censor.alarm(images))


def suspects(model: Classifier, image: Pixels) -> list[tuple[int, int]]:
    """The pixels (x, y) of `image` (h, w, 3) that the model's censor points at, at the model's input size.

    Example:
        `suspects(defend(model, "censor"), result.image)`
    """
    if not isinstance(model, Censored):
        return []
    return [(x, y) for y, x in np.argwhere(model.censor.suspects(model.resize(image)[None])[0]).tolist()]
