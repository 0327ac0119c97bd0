"""Bring a picture to a model's input size."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import Field

from onepix_core.arrays import Ints, Pixels
from onepix_core.errors import OnepixError
from onepix_core.images.colours import to_grey

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""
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

    def __call__(self, image: Pixels) -> Pixels:
        image = as_pixels(image, dimensions=3)
        if image.shape[:2] != self.size:  # or a saved attack would not survive being loaded
            image = self._fitted(image)
        return to_grey(image) if self.grey else image

    def box(self, shape: tuple[int, ...]) -> Box:
        """The part of a picture of `shape` (h, w) that the model sees. With black borders, it sticks out."""
        if shape[:2] == self.size:
            return 0, 0, shape[1], shape[0]
        kept, (left, top, right, bottom) = self._kept(shape)
        step = np.array([bottom - top, right - left]) / kept
        top, left = start = (top, left) - (self.size - kept) // 2 * step
        bottom, right = start + self.size * step
        return left, top, right, bottom

    def _fitted(self, image: Pixels) -> Pixels:
        kept, box = self._kept(image.shape)
        picture = Image.fromarray(image).convert("L") if self.grey == "first" else Image.fromarray(image)
        # Resizing only the kept box costs the same for a panorama as for a square.
        fitted = picture.resize((kept[1], kept[0]), Image.Resampling[self.interpolation.upper()], box).convert("RGB")
        return np.pad(np.asarray(fitted), [*((gap // 2, gap - gap // 2) for gap in self.size - kept), (0, 0)])

    def _kept(self, shape: tuple[int, ...]) -> tuple[Ints, Box]:
        """How much (h, w) of the model's input the picture fills, and from which part of the picture."""
        have, want = np.array(shape[:2]), np.array(self.size)
        scales = np.floor(want / self.crop + 1e-6) / have
        scaled = np.floor(have * (scales if self.squash else scales.max()) + 1e-6)
        kept = np.minimum(scaled, want).astype(int)
        top, left = start = (np.floor if self.round_down else np.round)((scaled - kept) / 2) * have / scaled
        bottom, right = np.minimum(start + kept * have / scaled, have)
        return kept, (left, top, right, bottom)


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
