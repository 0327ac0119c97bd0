"""`certify`: prove that no single pixel can change a masked model's answer.

Suppose that all 15 pairs of masks give one class on the clean image, and that one pixel is then changed. One mask hides
that pixel, so it and its pairs see what they saw before, and give that class. Any mask that gives another class is
contradicted when paired with it. So whether that mask is in the majority or the minority, its class wins.
"""

from dataclasses import dataclass

import numpy as np

from onepix_core.arrays import Mask
from onepix_core.errors import OnepixError
from onepix_core.images.masks import PAIRS, SINGLES, under_masks
from onepix_core.images.reading import ImageLike, as_image
from onepix_core.models.answers import SURE_MARGIN, Answers
from onepix_core.models.classifier import Classifier, check_is_classifier
from onepix_core.models.masked import Masked, vote

ROOM_FOR_ROUNDING = 10 * SURE_MARGIN
"""The least lead under each pair, in logits: another batch or processor rounds differently."""


@dataclass(frozen=True)
class Proof:
    """An attempt at a proof, for one image and one model."""

    answer: int
    """The masked model's class, right or wrong."""
    views: Answers
    """The inner model's answer under each of `PAIRS`."""

    @property
    def agreeing(self) -> Mask:
        """(15,): which pairs clearly give the model's answer."""
        agreeing: Mask = (self.views.classes == self.answer) & (self.views.top_lead >= ROOM_FOR_ROUNDING)
        return agreeing

    @property
    def holds(self) -> bool:
        return bool(self.agreeing.all())


def certify(model: Classifier, image: ImageLike) -> bool:
    """Whether it is proved that no single pixel, of any colour, can change the model's answer for `image`.

    The pixel is one of the model's input, after resizing. False means only that there is no proof: an attack may still
    fail. Nothing is proved of two pixels or a square, nor that the answer is right.

    Args:
        model: One with its masking on, from `defend(model, "masking")`.
        image: As for `attack`.

    Example:
        `certify(defend(load_model("cifar-cnn"), "masking"), "cat.jpg")`
    """
    return prove(model, image).holds


def prove(model: Classifier, image: ImageLike) -> Proof:
    """As `certify`, but with the answer and what each pair of masks gave. It takes 15 passes of the model."""
    check_is_classifier(model)
    if not isinstance(model, Masked):
        raise OnepixError(f'A proof needs the masking, which {model.name} lacks; use defend(model, "masking").')
    model.check()
    picture = model.resize(as_image(image))[None]
    views = model.inner.classify(np.concatenate([under_masks(picture, pair) for pair in PAIRS]))
    classes = dict(zip(PAIRS, views.classes[:, None], strict=True))
    return Proof(int(vote(np.array([classes[pair] for pair in SINGLES]), lambda pair, _: classes[pair])[0]), views)
