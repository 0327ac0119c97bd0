"""The one description of a model. Built-in records, model cards and a user's own words all come down to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, Self, get_args

import numpy as np

from onepix_core.errors import OnepixError, unknown
from onepix_core.images.resizing import Resize

Outputs = Literal["logits", "probabilities"]


@dataclass(frozen=True)
class DefenceSpec:
    """What an attacker who knows of a model's defence knows of it."""

    name: str
    lone_pixels_only: bool = False
    """Whether two like pixels side by side get past it."""
    threshold: int | None = None
    """A censor rejects an image with a pixel that is further than this from all its neighbours."""
    clean_images: int | None = None
    false_alarms: float | None = None
    """The threshold was set on that many clean images, to reject this share of others like them."""


@dataclass(frozen=True)
class ModelSpec:
    name: str
    labels: tuple[str, ...]
    resize: Resize
    """Brings a picture to the input size."""
    mean: tuple[float, ...] | None = None
    std: tuple[float, ...] | None = None
    """The model takes `(pixels / 255 - mean) / std`. Without them, it takes the bytes as they are."""
    outputs: Outputs | None = "logits"
    """None if the user has not said. The scores are then taken for logits, unless they look like probabilities."""
    source: Literal["user", "onepix", "timm", "torchvision"] = "user"
    """Who made the weights. A user's own model is probed before it is trusted."""
    defence: DefenceSpec | None = None

    def __post_init__(self) -> None:
        if self.outputs not in (*get_args(Outputs), None):
            raise unknown("kind of outputs", self.outputs, get_args(Outputs))
        if len(self.labels) < 2:
            raise OnepixError("A model needs at least two labels; a one-logit model has two, 'no' then 'yes'.")
        mean, std = (0,) if self.mean is None else self.mean, (1,) if self.std is None else self.std
        if not {len(mean), len(std)} <= {1, 3} or min(std) <= 0:
            raise OnepixError("mean and std need three numbers each, one a colour, and std must be above 0.")

    @classmethod
    def of_user(
        cls,
        name: str,
        *,
        labels: Sequence[str],
        input_size: int | tuple[int, int],
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
        outputs: Outputs | None = None,
        crop: float = 1.0,
        squash: bool = False,
        interpolation: str = "bicubic",
    ) -> Self:
        """The spec that a user states, with each value checked. docs/audit.md explains them."""
        sides = np.ravel(input_size).tolist()
        if len(sides) not in (1, 2) or not all(isinstance(side, Integral) and int(side) > 0 for side in sides):
            raise OnepixError(f"input_size must be a side or (height, width) in pixels, not {input_size!r}.")
        if not 0 < crop <= 1:
            raise OnepixError(f"crop should be above 0 and at most 1, not {crop}.")
        if interpolation not in (known := ("bicubic", "bilinear", "nearest", "lanczos")):
            raise unknown("interpolation", interpolation, known)
        mean, std = (None if values is None else tuple(np.ravel(values).tolist()) for values in (mean, std))
        resize = Resize((sides[0], sides[-1]), crop, interpolation, squash)
        return cls(name, tuple(map(str, labels)), resize, mean, std, outputs)
