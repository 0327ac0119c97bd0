"""Turn whatever a model returns into one logit a class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from onepix_core.arrays import Floats
from onepix_core.errors import OnepixError, unknown

KINDS = ("logits", "probabilities")


@dataclass(frozen=True)
class OutputReader:
    classes: int
    kind: str | None = "logits"
    """None if the user has not said. The scores are then taken for logits, unless they look like probabilities."""

    def __post_init__(self) -> None:
        if self.kind not in (*KINDS, None):
            raise unknown("kind of outputs", self.kind, KINDS)
        if self.classes < 2:
            raise OnepixError("A model needs at least two labels; a one-logit model has two, 'no' then 'yes'.")

    def logits(self, scores: Tensor) -> Tensor:
        """Differentiable. One score an image means two classes, the score speaking for the second."""
        scores = scores.reshape(len(scores), -1)
        if self.kind == "probabilities":
            if scores.shape[1] == 1:
                scores = torch.cat([1 - scores, scores], dim=1)
            return scores.clamp_min(torch.finfo(scores.dtype).tiny).log()
        return torch.cat([torch.zeros_like(scores), scores], dim=1) if scores.shape[1] == 1 else scores

    def checked_logits(self, scores: Any, count: int) -> Floats:
        """Logits (count, classes), or an error that says what is wrong with the model's scores."""
        return self.logits(torch.from_numpy(self.checked_scores(scores, count))).numpy()

    def checked_scores(self, scores: Any, count: int) -> Floats:
        """The model's own numbers, as (count, outputs)."""
        try:
            values = np.array(scores.numpy(force=True) if isinstance(scores, Tensor) else scores, np.float64)
        except (TypeError, ValueError) as error:
            raise OnepixError(f"The model returned {type(scores).__name__}, not an array of scores.") from error
        widths = (1, 2) if self.classes == 2 else (self.classes,)
        if values.shape[:1] != (count,) or values.size // count not in widths:
            raise OnepixError(
                f"The model returned scores of shape {values.shape} for {count} image(s) and {self.classes} labels."
            )
        values = values.reshape(count, -1)
        if self.kind != "probabilities":
            values[np.isneginf(values)] = np.finfo(np.float32).min  # the logarithm of a zero probability
        if not np.isfinite(values).all():
            raise OnepixError("The model returned NaN or infinity instead of scores, so it cannot be used.")
        if self.kind == "probabilities" and (values.min() < 0 or values.max() > 1 + 1e-3):
            raise OnepixError('The scores are not between 0 and 1; leave out outputs="probabilities".')
        return values

    def refuse_mislabelled(self, scores: Floats) -> None:
        """Read as logits, probabilities give wrong confidences, and a lone one always speaks for the second class.

        `scores` (images, outputs) are the model's own numbers for several varied images.
        """
        if self.kind == "probabilities" or scores.min() < 0 or scores.max() > 1:
            return
        if scores.shape[1] > 1 and (abs(scores.sum(axis=1) - 1) < 1e-2).all():
            raise OnepixError('The model returns probabilities, not logits; pass outputs="probabilities".')
        if scores.shape[1] == 1 and self.kind is None:
            raise OnepixError(
                'The model’s one output stays between 0 and 1, as after a sigmoid; pass outputs="probabilities", '
                'or outputs="logits" if it really is a logit.'
            )
