"""A classifier: 8-bit images in, answers out. It is one spec and one forward function."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import nn

from onepix_core.arrays import Floats, Pixels
from onepix_core.errors import OnepixError, unknown
from onepix_core.images.resizing import Resize, as_pixels
from onepix_core.models import probes
from onepix_core.models.answers import Answers
from onepix_core.models.network import Network, copy_module
from onepix_core.models.outputs import checked_scores, to_logits
from onepix_core.models.spec import ModelSpec, Outputs

Forward = Callable[[Pixels], Any]
"""From uint8 images (n, h, w, 3) at the input size to the model's own scores."""


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """A model that onepix can attack. Get one from `load_model`, `from_module`, `from_function` or `defend`."""

    spec: ModelSpec
    forward: Forward
    network: Network | None = None
    """The module behind `forward`, if its gradients can be read."""

    @classmethod
    def from_module(
        cls,
        module: nn.Module,
        *,
        input_size: int | tuple[int, int],
        labels: Sequence[str],
        mean: Sequence[float] = (0, 0, 0),
        std: Sequence[float] = (1, 1, 1),
        outputs: Outputs | None = None,
        name: str = "custom",
    ) -> Self:
        """Wrap a copy of a PyTorch module. Yours is never changed.

        Args:
            module: Takes `(pixels / 255 - mean) / std` as RGB (n, 3, h, w), and returns scores (n, classes).
            input_size: A side, or (height, width).
            labels: The classes' names, in the order of the scores. One score speaks for the second of two.
            outputs: "logits", or "probabilities" if the module ends in a softmax or a sigmoid.

        Example:
            `Classifier.from_module(net, input_size=32, labels=["cat", "dog"], mean=[0.5], std=[0.25])`
        """
        spec = ModelSpec.of_user(name, labels=labels, input_size=input_size, mean=mean, std=std, outputs=outputs)
        return cls.from_spec(spec, copy_module(module))

    @classmethod
    def from_function(
        cls,
        function: Forward,
        *,
        input_size: int | tuple[int, int],
        labels: Sequence[str],
        outputs: Outputs | None = None,
        name: str = "custom",
    ) -> Self:
        """Wrap a function from uint8 images (n, h, w, 3) to scores (n, classes). The rest is as in `from_module`.

        Example:
            `Classifier.from_function(lambda x: x.mean(axis=(1, 2)), input_size=32, labels=["red", "green", "blue"])`
        """
        spec = ModelSpec.of_user(name, labels=labels, input_size=input_size, outputs=outputs)
        return cls(spec, lambda images: function(images.copy()))  # one that works in place must not spoil the image

    @classmethod
    def from_spec(cls, spec: ModelSpec, module: nn.Module) -> Self:
        """Take `module` over, without copying it."""
        network = Network(module, spec)
        return cls(spec, network.scores, network)

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def labels(self) -> tuple[str, ...]:
        return self.spec.labels

    @property
    def resize(self) -> Resize:
        return self.spec.resize

    @property
    def input_size(self) -> tuple[int, int]:
        return self.spec.resize.size

    @property
    def gives(self) -> Literal["gradients", "scores"]:
        """The most that an attacker can read from it."""
        return "gradients" if self.network else "scores"

    @property
    def undefended(self) -> "Classifier":
        """The model inside its defence, or else itself."""
        return self

    @property
    def batch(self) -> int:
        """Images for one plain pass. More would fall out of the processor's cache, and take twice as long each."""
        return 64 if self.input_size[0] * self.input_size[1] <= 64 * 64 else 4

    def answers(self, images: Pixels, forward: Forward | None = None) -> Answers:
        """The plain pass that decides success, on uint8 (n, h, w, 3) at the input size.

        A scorer may give a faster `forward` that computes the same. A defence overrides this, and hands that on.
        """
        return Answers.of(to_logits(torch.from_numpy(self._scores(images, forward)), self.spec).numpy())

    def answer(self, image: Pixels) -> Answers:
        """For one image (h, w, 3) at the input size, of a model that has passed `check`."""
        self.check()
        return self.answers(image[None])[0]

    def predict(self, images: Pixels | Sequence[Pixels]) -> Floats:
        """Probabilities (n, classes) for uint8 images (h, w, 3) of any size. A rejected image's row is NaN.

        Example:
            `model.labels[model.predict([load_image("cat.jpg")])[0].argmax()]`
        """
        answers = self.classify(images)
        return np.where(answers.rejected[:, None], np.nan, answers.confidences)

    def classify(self, images: Pixels | Sequence[Pixels]) -> Answers:
        """As `predict`, but with the logits, the top `classes`, and which images were `rejected`."""
        if isinstance(images, np.ndarray):
            as_pixels(images, dimensions=4)
        batches = (images[start : start + self.batch] for start in range(0, len(images), self.batch))
        parts = [self.answers(np.stack([self.resize(image) for image in batch])) for batch in batches]
        self.check(steady=False)
        return Answers.joined([Answers.of(np.empty((0, len(self.labels)))), *parts])

    def check(self, *, steady: bool = True) -> None:
        """Refuse a user's model that fails or is misdescribed, or is not `steady` enough to search. Probes once."""
        if self.spec.source == "user":
            _ = self.undefended._is_steady if steady else self.undefended._probes

    @contextmanager
    def failing_clearly(self) -> Iterator[None]:
        """Turn any error of the model's own code into one sentence."""
        try:
            yield
        except OnepixError:
            raise
        except Exception as error:
            height, width = self.input_size
            reason = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
            raise OnepixError(f"{self.name} does not run on {width}×{height} RGB images: {reason}") from error

    def _scores(self, images: Pixels, forward: Forward | None = None) -> Floats:
        with self.failing_clearly():
            return checked_scores((forward or self.forward)(images), len(images), self.spec)

    @cached_property
    def _probes(self) -> tuple[Pixels, Floats]:
        """The probe images and their logits, once the kind of outputs has been judged on them."""
        scores = self._scores(images := probes.probe_images(self.input_size))
        probes.refuse_undeclared_probabilities(scores, self.spec)
        return images, to_logits(torch.from_numpy(scores), self.spec).numpy()

    @cached_property
    def _is_steady(self) -> bool:
        probes.refuse_unsteady(self.name, lambda images: self.answers(images).logits, *self._probes)
        return True

    def class_index(self, name: str | int) -> int:
        """The class with this name, in any letter case, or with this index."""
        if isinstance(name, str):
            exact = [i for i, label in enumerate(self.labels) if label == name]
            matches = exact or [i for i, label in enumerate(self.labels) if plain_name(label) == plain_name(name)]
            if len(matches) > 1:
                raise OnepixError(f"Several classes are called '{name}'; give its index, one of {matches}.")
            if matches:
                return matches[0]
            if not name.strip().isdecimal():
                raise unknown("class", name, self.labels)
        if not 0 <= int(name) < len(self.labels):
            raise OnepixError(f"There is no class {name}; indices run from 0 to {len(self.labels) - 1}.")
        return int(name)

    def __repr__(self) -> str:
        return f"Classifier({self.name!r}, input_size={self.input_size}, {len(self.labels)} classes)"


def plain_name(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).replace("_", " ").casefold().split())
