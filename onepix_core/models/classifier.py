"""A classifier: 8-bit images in, answers out. It is one spec and one forward function."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self, Unpack

import numpy as np
import torch
from torch import nn

from onepix_core.arrays import Floats, Pixels, is_small
from onepix_core.errors import OnepixError, unknown
from onepix_core.images.colours import to_grey
from onepix_core.images.reading import ImageLike, as_image, each_image
from onepix_core.images.resizing import Resize
from onepix_core.models import probes
from onepix_core.models.adapting import takes_grey
from onepix_core.models.answers import Answers, Gives
from onepix_core.models.few_scores import as_rows, stand_in_logits
from onepix_core.models.network import Network, copy_module
from onepix_core.models.outputs import checked_scores, to_logits
from onepix_core.models.spec import ModelSpec, Outputs
from onepix_core.models.stated import Stated, stated_spec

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
        labels: Sequence[str],
        name: str = "custom",
        **stated: Unpack[Stated],
    ) -> Self:
        """Wrap a copy of a PyTorch or TorchScript module. Yours is never changed.

        Args:
            module: Takes `(pixels / 255 - mean) / std` as RGB (n, 3, h, w), and returns scores (n, classes), alone
                or in a dict, a tuple or an object's `logits`.
            labels: The classes' names, in the order of the scores. One score speaks for the second of two.
            preprocess: Your torchvision `Compose`. It stands for the next three lines, and is checked on a photo.
            input_size: A side, or (height, width).
            crop, squash, interpolation: The central share of a picture to keep, whether to scale each side on its
                own, and the filter. By default 1, no and "bicubic".
            mean, std, bgr, input_range: By default 0, 1, RGB and 1. With a range of 255, pixels are not divided.
            channels: 1 for a greyscale network. By default as its first convolution says.
            outputs: "logits", or "probabilities" if the module ends in a softmax or a sigmoid.
            scores_key: The name or the position of the scores, if several outputs could be them.

        Example:
            `Classifier.from_module(net, input_size=32, labels=["cat", "dog"], mean=[0.5], std=[0.25])`
        """
        module = copy_module(module)
        defaults: Stated = {"channels": 1} if takes_grey(module) else {}
        return cls.from_spec(stated_spec(name, labels, defaults | stated), module)

    @classmethod
    def from_function(
        cls,
        function: Forward,
        *,
        input_size: int | tuple[int, int],
        labels: Sequence[str],
        outputs: Outputs | None = None,
        channels: int = 3,
        crop: float = 1.0,
        squash: bool = False,
        interpolation: str = "bicubic",
        name: str = "custom",
    ) -> Self:
        """Wrap a function, such as a call to a service, that takes uint8 images (n, h, w, channels).

        Args:
            outputs: With "logits" or "probabilities", it returns scores (n, classes). With "label", one class name
                or index an image. With "top", for each image its top few classes, as `{label: probability}` or a
                list of `(label, probability)`. The other arguments are as in `from_module`.

        Example:
            `Classifier.from_function(lambda x: x.mean(axis=(1, 2)), input_size=32, labels=["red", "green", "blue"])`
        """
        fitting: Stated = {"input_size": input_size, "crop": crop, "squash": squash, "interpolation": interpolation}
        spec = stated_spec(name, labels, fitting | {"outputs": outputs, "channels": channels})
        # A function that works in place must not spoil the image.
        return cls(replace(spec, mean=None, std=None), lambda images: function(images[..., :channels].copy()))

    @classmethod
    def from_spec(cls, spec: ModelSpec, module: nn.Module) -> Self:
        """Take `module` over, without copying it."""
        network = Network(module, spec)
        return cls(spec, network.scores, None if spec.outputs in ("label", "top") else network)

    def named(self, name: str) -> Self:
        """The same model under another name."""
        return replace(self, spec=replace(self.spec, name=name))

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
    def gives(self) -> Gives:
        """The most that an attacker can read from it: "gradients", "scores", its "top" few scores, or a "label"."""
        return "gradients" if self.network else self.undefended._gives_out

    @property
    def undefended(self) -> "Classifier":
        """The model inside its defence, or else itself."""
        return self

    @property
    def batch(self) -> int:
        """Images for one plain pass. More would fall out of the processor's cache, and take twice as long each."""
        return 64 if is_small(self.input_size) else 4

    def answers(self, images: Pixels, forward: Forward | None = None) -> Answers:
        """The plain pass that decides success, on uint8 (n, h, w, 3) at the input size.

        A scorer may give a faster `forward` that computes the same. A defence overrides this, and hands that on.
        """
        return self._read(self._scores(images, forward))

    def answer(self, image: Pixels) -> Answers:
        """For one image (h, w, 3) at the input size, of a model that has passed `check`."""
        self.check()
        return self.answers(image[None])[0]

    def predict(self, images: ImageLike | Sequence[ImageLike]) -> Floats:
        """Probabilities (n, classes) for paths, Pillow images, arrays or tensors. A rejected image's row is NaN.

        Example:
            `model.labels[model.predict(["cat.jpg"])[0].argmax()]`
        """
        answers = self.classify(images)
        return np.where(answers.rejected[:, None], np.nan, answers.confidences)

    def classify(self, images: ImageLike | Sequence[ImageLike]) -> Answers:
        """As `predict`, but with the logits, the top `classes`, and which images were `rejected`."""
        resized, parts = (self.resize(as_image(image)) for image in each_image(images)), []
        while batch := list(islice(resized, self.batch)):
            parts.append(self.answers(np.stack(batch)))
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
            kind = f"{width}×{height} {self.spec.colour_order}"
            raise OnepixError(f"{self.name} does not run on {kind} images: {reason}") from error

    def _scores(self, images: Pixels, forward: Forward | None = None) -> Floats:
        """The model's own numbers, (n, outputs). A class that it does not name has the probability 0."""
        with self.failing_clearly():
            given = (forward or self.forward)(to_grey(images) if self.spec.channels == 1 else images)
            if self.spec.outputs in ("label", "top"):
                return as_rows(given, len(images), self.spec, self.class_index)
            return checked_scores(given, len(images), self.spec)

    def _read(self, scores: Floats) -> Answers:
        if (gives := self._gives_out) != "scores":
            return Answers.of(stand_in_logits(scores, gives), gives=gives)
        return Answers.of(to_logits(torch.from_numpy(scores), self.spec).numpy())

    @cached_property
    def _gives_out(self) -> Gives:
        """What `forward` returns. A function's probabilities may turn out to be one-hot, or mostly left at zero."""
        if self.spec.outputs in ("label", "top"):
            return self.spec.outputs
        if self.spec.outputs == "probabilities" and not self.network:
            return probes.withheld_scores(self._probes[1])
        return "scores"

    @cached_property
    def _probes(self) -> tuple[Pixels, Floats]:
        """The probe images and their scores, once the kind of outputs has been judged on them."""
        scores = self._scores(images := probes.probe_images(self.input_size))
        probes.refuse_undeclared_probabilities(scores, self.spec)
        return images, scores

    @cached_property
    def _is_steady(self) -> bool:
        images, scores = self._probes
        probes.refuse_unsteady(self.name, self.answers, images, self._read(scores))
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


def check_is_classifier(model: object) -> None:
    """Refuse anything else in a sentence that says how to make one of it."""
    if isinstance(model, Classifier):
        return
    if isinstance(model, nn.Module):
        way = "Classifier.from_module(module, labels=[...], preprocess=your_transform)"
    elif callable(model):
        way = "Classifier.from_function(function, labels=[...], input_size=...)"
    else:
        way = "load_model(name)"
    raise OnepixError(
        f"Expected a Classifier, which knows its labels and preprocessing, not {type(model).__name__}; "
        f"make one with {way}."
    )


def plain_name(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).replace("_", " ").casefold().split())
