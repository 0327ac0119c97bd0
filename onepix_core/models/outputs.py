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
    kind: str = "logits"

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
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
        if self.kind == "logits":
            values[np.isneginf(values)] = np.finfo(np.float32).min  # the logarithm of a zero probability
        if not np.isfinite(values).all():
            raise OnepixError("The model returned NaN or infinity instead of scores, so it cannot be used.")
        if self.kind == "probabilities" and (values.min() < 0 or values.max() > 1 + 1e-3):
            raise OnepixError('The scores are not between 0 and 1; leave out outputs="probabilities".')
        return self.logits(torch.from_numpy(values)).numpy()

    def refuse_mislabelled(self, logits: Floats) -> None:
        """Probabilities read as logits would give wrong confidences without a sign of it."""
        plainly_probabilities = (logits >= 0).all() and (abs(logits.sum(axis=1) - 1) < 1e-3).all()
        if self.kind == "logits" and len(logits) and plainly_probabilities:
            raise OnepixError('The model returns probabilities, not logits; pass outputs="probabilities".')
