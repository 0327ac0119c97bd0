"""Turn whatever a model returns into one logit a class."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from onepix_core.arrays import Floats
from onepix_core.errors import OnepixError
from onepix_core.models.spec import ModelSpec


def to_logits(scores: Tensor, spec: ModelSpec) -> Tensor:
    """Logits (n, classes), differentiably. One score an image means two classes, and speaks for the second."""
    scores = scores.reshape(len(scores), -1)
    if spec.outputs in ("logits", None):
        return with_both_classes(scores)
    if scores.shape[1] == 1:
        scores = torch.cat([1 - scores, scores], dim=1)
    return scores.clamp_min(torch.finfo(scores.dtype).tiny).log()


def with_both_classes(logits: Tensor) -> Tensor:
    """One logit an image (n, 1) becomes two, the first of them 0. More are left as they are."""
    return torch.cat([torch.zeros_like(logits), logits], dim=1) if logits.shape[1] == 1 else logits


def checked_scores(scores: Any, count: int, spec: ModelSpec) -> Floats:
    """What a model returned for `count` images, as (count, outputs), or an error that says what is wrong with it."""
    try:
        values = np.array(scores.numpy(force=True) if isinstance(scores, Tensor) else scores, np.float64)
    except (TypeError, ValueError) as error:
        raise OnepixError(
            f"The model returned {type(scores).__name__}, not an array of scores. If it gives one class an image, "
            'pass outputs="label"; if it gives its top few classes with their scores, outputs="top".'
        ) from error
    classes = len(spec.labels)
    if values.shape[:1] != (count,) or values.size // count not in ((1, 2) if classes == 2 else (classes,)):
        hint = ' If that is one class an image, pass outputs="label".' if values.shape == (count,) else ""
        raise OnepixError(
            f"The model returned scores of shape {values.shape} for {count} image(s) and {classes} labels.{hint}"
        )
    values = values.reshape(count, -1)
    if spec.outputs != "probabilities":
        values[np.isneginf(values)] = np.finfo(np.float32).min  # the logarithm of a zero probability
    if not np.isfinite(values).all():
        raise OnepixError("The model returned NaN or infinity instead of scores, so it cannot be used.")
    if spec.outputs == "probabilities" and (values.min() < 0 or values.max() > 1 + 1e-3):
        raise OnepixError('The scores are not between 0 and 1; leave out outputs="probabilities".')
    return values
