"""Score candidates on one image."""

from collections.abc import Iterator

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.models.classifier import Classifier
from onepix_core.scoring.edits import paint


class Scorer:
    def __init__(self, model: Classifier, image: Pixels, size: int) -> None:
        self.model, self.image, self.size = model, image, size

    def __call__(self, candidates: Ints) -> Iterator[Floats]:
        """Logits for candidates (n, k, 5), in parts, so that a caller can stop between them."""
        step = 64 if self.image.size <= 3 * 64 * 64 else 4
        for start in range(0, len(candidates), step):
            yield self.model.logits(paint(self.image, candidates[start : start + step], self.size))
