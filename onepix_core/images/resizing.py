"""Bring a picture to a model's input size."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import Field

from onepix_core.arrays import Ints, Pixels
from onepix_core.errors import OnepixError
from onepix_core.images.colours import to_grey

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""
Scaler = Literal["pillow", "torch", "torch-floats", "torch-aliased", "torch-floats-aliased"]
"""torchvision scales Pillow images, tensors of bytes and tensors of floats in ways of their own.

An aliased way has `antialias=False`.
"""
LONGEST = 8
"""Scaling the whole of a picture that is this many times as long as the part kept would waste time and memory."""
_STORED_IF_SET = Field(exclude_if=lambda value: not value)


@dataclass(frozen=True)
class Resize:
    """Scale a picture until it covers `size` (h, w) over `crop`, then keep the centre.

    A `crop` above 1 leaves the picture smaller than `size`, and black fills the rest, as in timm.
    """

    size: tuple[int, int]
    crop: float = 1.0
    interpolation: str = "bicubic"
    squash: bool = False
    """Scale each side on its own, as some weights expect."""
    grey: Annotated[Literal["first", "last"] | None, _STORED_IF_SET] = None
    """Turn it grey, in three equal channels, before or after the scaling. The two round differently."""
    round_down: Annotated[bool, _STORED_IF_SET] = False
    """How to halve an odd margin: down, as Hugging Face does, or else to the even number, as torchvision does."""
    scaler: Annotated[Scaler | None, Field(exclude=True)] = field(default=None, compare=False)
    """Scale the whole picture with this and then cut it, as a user's own code does, to the last bit.

    Without it, Pillow scales only the part that is kept. That is quicker, and a few bytes differ by one. A study
    does not store it, since it compares the model's answers instead.
    """

    def __call__(self, image: Pixels) -> Pixels:
        image = as_pixels(image, dimensions=3)
        if image.shape[:2] != self.size:  # or a saved attack would not survive being loaded
            image = self._fitted(image)
        return to_grey(image) if self.grey else image

    def box(self, shape: tuple[int, ...]) -> Box:
        """The part of a picture of `shape` (h, w) that the model sees. With black borders, it sticks out."""
        if shape[:2] == self.size:
            return 0, 0, shape[1], shape[0]
        _, kept, (left, top, right, bottom) = self._kept(shape)
        step = np.array([bottom - top, right - left]) / kept
        top, left = start = (top, left) - (self.size - kept) // 2 * step
        bottom, right = start + self.size * step
        return left, top, right, bottom

    def _fitted(self, image: Pixels) -> Pixels:
        scaled, kept, box = self._kept(image.shape)
        picture = Image.fromarray(image).convert("L") if self.grey == "first" else Image.fromarray(image)
        resample = Image.Resampling[self.interpolation.upper()]
        if self.scaler is None or (scaled > LONGEST * kept).any():
            picture = picture.resize((kept[1], kept[0]), resample, box)
        else:
            top, left = np.round(np.array([box[1], box[0]]) * scaled / image.shape[:2])
            picture = _scaled(picture, scaled, resample, self.scaler).crop((left, top, left + kept[1], top + kept[0]))
        fitted = np.asarray(picture.convert("RGB"))
        return np.pad(fitted, [*((gap // 2, gap - gap // 2) for gap in self.size - kept), (0, 0)])

    def _kept(self, shape: tuple[int, ...]) -> tuple[Ints, Ints, Box]:
        """The picture's scaled size (h, w), how much of that is kept, and which part of the picture that is."""
        have, want = np.array(shape[:2]), np.array(self.size)
        scales = np.floor(want / self.crop + 1e-6) / have
        scaled = np.floor(have * (scales if self.squash else scales.max()) + 1e-6).astype(int)
        kept = np.minimum(scaled, want)
        top, left = start = (np.floor if self.round_down else np.round)((scaled - kept) / 2) * have / scaled
        bottom, right = np.minimum(start + kept * have / scaled, have)
        return scaled, kept, (left, top, right, bottom)


def _scaled(picture: Image.Image, size: Ints, resample: Image.Resampling, scaler: Scaler) -> Image.Image:
    if scaler == "pillow":
        return picture.resize((size[1], size[0]), resample)
    from torchvision.transforms.v2 import functional  # late, since pages that show no model import this file

    def scaled(band: Image.Image) -> Image.Image:
        values = functional.pil_to_tensor(band)
        values = values.float() if "floats" in scaler else values
        values = functional.resize(values, size.tolist(), resample.value, antialias="aliased" not in scaler)
        return Image.fromarray(values[0].float().round().clamp(0, 255).byte().numpy())

    return Image.merge(picture.mode, [scaled(band) for band in picture.split()])  # one by one, to save memory


def as_pixels(images: object, dimensions: int) -> Pixels:
    """Check that `images` are 8-bit RGB. Guessing whether floats mean 0 to 1 or 0 to 255 gives wrong results."""
    array = np.asarray(images)
    if array.dtype != np.uint8 or array.ndim != dimensions or array.shape[-1] != 3 or 0 in array.shape[-3:]:
        shape = "(h, w, 3)" if dimensions == 3 else "(n, h, w, 3)"
        raise OnepixError(
            f"Expected uint8 pixels of shape {shape}, as load_image() reads them, "
            f"but got {array.dtype} of shape {array.shape}."
        )
    return array
