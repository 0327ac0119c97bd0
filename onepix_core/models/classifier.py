"""A classifier: 8-bit images in, scores out. It owns its input size, normalisation and labels."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from onepix_core.arrays import Floats, Mask, Pixels
from onepix_core.errors import OnepixError, unknown
from onepix_core.images.fitting import Fit, as_pixels
from onepix_core.models.network import Network, Normalisation, copy_module
from onepix_core.models.outputs import OutputReader
from onepix_core.models.probes import probe_images, refuse_unsteady

Outputs = Literal["logits", "probabilities"]


@dataclass(frozen=True)
class Guard:
    """What a defence puts round a model. It is kept apart so that the model inside can still be scored quickly."""

    inner: "Classifier"
    description: str
    before: Callable[[Pixels], Pixels]
    after: Callable[[Pixels, Floats], Floats]
    """Takes the images as they came in, and the inner model's logits."""
    suspects: Callable[[Pixels], Mask] | None = None
    """The pixels that a censor points at. A censor adds a last class, for the images that it flags."""
    lone_pixels_only: bool = False
    """Whether two like pixels side by side get past it."""
    unnoticed: int = 255
    """How far a lone pixel may change. An attacker who knows of the defence uses these two facts."""

    def __call__(self, images: Pixels) -> Floats:
        return self.after(images, self.inner.logits(self.before(images)))


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """Build one with `load_model`, `from_module` or `from_function`."""

    name: str
    labels: tuple[str, ...]
    fit: Fit
    forward: Callable[[Pixels], Any]
    reader: OutputReader
    network: Network | None = None
    """None for a plain function or a defended model, which have no gradients to read."""
    normalisation: Normalisation | None = None
    guard: Guard | None = None
    trusted: bool = False
    """Whether it is known to be steady and to give what its reader expects, so that it needs no probing."""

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
        """Wrap a copy of `module`, which takes `(pixels / 255 - mean) / std` as (n, 3, h, w)."""
        network = Network(copy_module(module), mean, std, OutputReader(len(labels), outputs))
        return cls.from_network(network, name=name, labels=labels, fit=Fit(_height_width(input_size)), trusted=False)

    @classmethod
    def from_function(
        cls,
        function: Callable[[Pixels], Any],
        *,
        input_size: int | tuple[int, int],
        labels: Sequence[str],
        outputs: Outputs | None = None,
        name: str = "custom",
    ) -> Self:
        """Wrap `function`, which maps uint8 (n, h, w, 3) to scores (n, classes)."""

        def forward(images: Pixels) -> Any:
            return function(images.copy())  # a function that works in place must not spoil the attack's image

        reader = OutputReader(len(labels), outputs)
        return cls(name, tuple(map(str, labels)), Fit(_height_width(input_size)), forward, reader)

    @classmethod
    def from_network(
        cls, network: Network, *, name: str, labels: Sequence[str], fit: Fit, trusted: bool = True
    ) -> Self:
        def forward(images: Pixels) -> Tensor:
            with torch.inference_mode():
                scores: Tensor = network.body(network.normalise(images).contiguous())
            return scores

        return cls(
            name, tuple(map(str, labels)), fit, forward, network.reader, network, network.normalisation, trusted=trusted
        )

    @property
    def input_size(self) -> tuple[int, int]:
        return self.fit.size

    @property
    def batch(self) -> int:
        """Images for one plain pass. More would fall out of the processor's cache, and take twice as long each."""
        return 64 if self.input_size[0] * self.input_size[1] <= 64 * 64 else 4

    @property
    def alarm_class(self) -> int | None:
        return len(self.labels) - 1 if self.guard and self.guard.suspects else None

    def logits(self, images: Pixels) -> Floats:
        """The plain pass that decides success: uint8 (n, h, w, 3) at the input size to (n, classes)."""
        return self.reader.checked_logits(self._scores(images), len(images))

    def clean_logits(self, image: Pixels) -> Floats:
        """(classes,) for the untouched image (h, w, 3) that a search starts from. Refuses a model unfit for one."""
        self.check()
        clean: Floats = self.logits(image[None])[0]
        return clean

    def check(self) -> None:
        """Find out now, in one sentence, if the model fails, is misdescribed or is unsteady. It is probed once."""
        if self.guard:
            self.guard.inner.check()
        elif not self.trusted:
            _ = self._is_steady

    @contextmanager
    def failing_clearly(self) -> Iterator[None]:
        """A user's model can fail in any way, and at any try."""
        try:
            yield
        except OnepixError:
            raise
        except Exception as error:
            height, width = self.input_size
            reason = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
            raise OnepixError(f"{self.name} does not run on {width}×{height} RGB images: {reason}") from error

    def try_out(self) -> None:
        _ = self._probed

    def _scores(self, images: Pixels) -> Any:
        with self.failing_clearly():
            return self.forward(images)

    @cached_property
    def _probed(self) -> tuple[Pixels, Floats]:
        """The probes and their logits, once the kind of outputs has been judged on them."""
        probes = probe_images(self.input_size)
        scores = self.reader.checked_scores(self._scores(probes), len(probes))
        self.reader.refuse_mislabelled(scores)
        return probes, self.reader.checked_logits(scores, len(probes))

    @cached_property
    def _is_steady(self) -> bool:
        refuse_unsteady(self.name, self.logits, *self._probed)
        return True

    def predict(self, images: Pixels | Sequence[Pixels]) -> Floats:
        """Probabilities (n, classes) for uint8 images (n, h, w, 3), fitted to the input size if need be."""
        if isinstance(images, np.ndarray):
            as_pixels(images, dimensions=4)
        parts: list[Floats] = [np.empty((0, len(self.labels)))]
        for start in range(0, len(images), self.batch):
            parts.append(self.logits(np.stack([self.fit(image) for image in images[start : start + self.batch]])))
        if not (inner := self.guard.inner if self.guard else self).trusted:
            _ = inner._probed
        probabilities: Floats = softmax(np.concatenate(parts), axis=1)
        return probabilities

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


def _height_width(input_size: int | tuple[int, int]) -> tuple[int, int]:
    sides = np.ravel(input_size).tolist()
    if len(sides) not in (1, 2) or not all(isinstance(side, Integral) and int(side) > 0 for side in sides):
        raise OnepixError(f"input_size must be a side or (height, width) in pixels, not {input_size!r}.")
    return sides[0], sides[-1]
