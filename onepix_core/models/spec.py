"""The one description of a model. Built-in records, model cards and a user's own words all come down to it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from onepix_core.errors import OnepixError, unknown
from onepix_core.images.resizing import Resize

Outputs = Literal["logits", "probabilities", "top", "label"]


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
class WeightsFile:
    """The file that a user's model was read from."""

    path: Path
    sha256: str
    prefix: str | None = None
    """In a checkpoint, what stands before the network's own keys, as in "state_dict.model."."""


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
    source: Literal["user", "onepix", "timm", "torchvision", "huggingface"] = "user"
    """Who made the weights. A user's own model is probed before it is trusted."""
    defence: DefenceSpec | None = None
    channels: int = 3
    """1 if the model sees only grey. It then takes one channel, or, with three means, the same grey three times."""
    bgr: bool = False
    """Whether the model takes blue first. `mean` and `std` are in its own order."""
    scores_key: str | None = None
    """Which of several outputs holds the scores, by name or position."""
    weights_file: WeightsFile | None = None

    def __post_init__(self) -> None:
        if self.outputs not in (*get_args(Outputs), None):
            raise unknown("kind of outputs", self.outputs, get_args(Outputs))
        if len(self.labels) < 2:
            raise OnepixError("A model needs at least two labels; a one-logit model has two, 'no' then 'yes'.")
        mean, std = (0,) if self.mean is None else self.mean, (1,) if self.std is None else self.std
        if not {len(mean), len(std)} <= {1, 3} or min(std) <= 0:
            raise OnepixError("mean and std need three numbers each, one a colour, and std must be above 0.")
        if self.channels not in (1, 3):
            raise OnepixError(f"channels is 3 for colour or 1 for grey, not {self.channels!r}.")

    @property
    def input_channels(self) -> int:
        """Of the tensor that the model takes."""
        return max(self.channels, len(self.mean or ()), len(self.std or ()))

    @property
    def colour_order(self) -> str:
        return "grey" if self.channels == 1 else "BGR" if self.bgr else "RGB"
