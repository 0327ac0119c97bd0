"""Try a user's model on a few varied pictures, for faults that would otherwise give a wrong verdict silently."""

from collections.abc import Callable
from functools import cache

import numpy as np

from onepix_core.arrays import Floats, Pixels
from onepix_core.errors import OnepixError
from onepix_core.images.gallery import photographs
from onepix_core.images.reading import load_image
from onepix_core.images.resizing import Resize
from onepix_core.models.answers import Answers, Gives
from onepix_core.models.spec import ModelSpec

PHOTOS = ("frying_pan", "macaw")
NOISE_LEVELS = ((0, 64), (0, 256), (192, 256))
CALLS = 2 * (len(PHOTOS) + len(NOISE_LEVELS)) + 1
"""The images that `Classifier.check` shows a model: every probe twice, and the last one alone."""


@cache
def probe_photo(name: str = "macaw") -> Pixels:
    return load_image(photographs()[name].path)


def probe_images(size: tuple[int, int]) -> Pixels:
    """(5, h, w, 3): two photographs, then dark, loud and bright noise."""
    rng = np.random.default_rng(0)
    photos = [Resize(size)(probe_photo(name)) for name in PHOTOS]
    return np.stack([*photos, *(rng.integers(*levels, (*size, 3), np.uint8) for levels in NOISE_LEVELS)])


def refuse_undeclared_probabilities(scores: Floats, spec: ModelSpec) -> None:
    """Judge the model's own numbers for the probes, (5, outputs).

    Read as logits, probabilities give wrong confidences, and a lone one always speaks for the second class.
    """
    if spec.outputs not in ("logits", None) or scores.min() < 0 or scores.max() > 1:
        return
    if scores.shape[1] > 1 and (abs(scores.sum(axis=1) - 1) < 1e-2).all():
        raise OnepixError('The model returns probabilities, not logits; pass outputs="probabilities".')
    if scores.shape[1] == 1 and spec.outputs is None:
        raise OnepixError(
            'The model’s one output stays between 0 and 1, as after a sigmoid; pass outputs="probabilities", '
            'or outputs="label" if it is the class, or outputs="logits" if it really is a logit.'
        )


def withheld_scores(probabilities: Floats) -> Gives:
    """What a model gives, by the zeros in its probabilities for the probes, (5, outputs)."""
    if np.isin(probabilities, (0, 1)).all():
        return "label"
    return "top" if probabilities.shape[1] > 2 and (probabilities == 0).any(axis=1).all() else "scores"


def refuse_unsteady(name: str, answers: Callable[[Pixels], Answers], probes: Pixels, first_answers: Answers) -> None:
    """Raise an error unless each image always gets the same scores, which comparing tries relies on."""
    if not _same(answers(probes), first_answers):
        raise OnepixError(
            f"{name} answers differently each time it sees the same image, so no search can be trusted; "
            "switch off its dropout, noise or random augmentation."
        )
    if not _same(answers(probes[-1:]), first_answers[-1:]):
        raise OnepixError(
            f"The answer of {name} depends on the rest of the batch, so no search can be trusted; "
            "put it in evaluation mode, or wrap it in a function that scores one image at a time."
        )


def _same(ours: Answers, theirs: Answers) -> bool:
    """Up to what half precision can move a logit by."""
    if ours.gives == "top":  # the stand-ins for the other classes magnify rounding
        return np.allclose(ours.confidences, theirs.confidences, atol=2e-3)
    return np.allclose(ours.logits, theirs.logits, atol=5e-3, rtol=1e-3)
