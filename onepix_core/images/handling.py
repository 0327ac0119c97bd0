"""What a site or a messenger does to a photo: it trims it, shrinks it, and saves it again as a JPEG."""

import io
from typing import Annotated, Literal, Self, get_args

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, PositiveInt

from onepix_core.arrays import Pixels
from onepix_core.images.resizing import Box

MOST_TRIMMED = 0.04
SIDES = (640, 1600)
"""A large photo is shrunk to a long side between these. A small one keeps at least `LEAST_KEPT` of its own."""
LEAST_KEPT = 0.75
QUALITIES = (60, 95)
Filter = Literal["bilinear", "bicubic", "lanczos", "box", "hamming"]
Share = Annotated[float, Field(ge=0, le=MOST_TRIMMED)]


class Handling(BaseModel, frozen=True):
    trim: tuple[Share, Share, Share, Share]
    """The shares cut off the left, top, right and bottom. Unequal ones shift the picture."""
    side: PositiveInt
    """The long side that it is shrunk to."""
    filter: Filter
    quality: Annotated[int, Field(ge=1, le=100)]

    @classmethod
    def random(cls, shape: tuple[int, ...], rng: np.random.Generator) -> Self:
        """One for a photo of `shape` (h, w)."""
        longest = min(SIDES[1], max(shape[:2]))
        shortest = min(SIDES[0], LEAST_KEPT * longest)
        left, top, right, bottom = rng.uniform(0, MOST_TRIMMED, 4).round(3).tolist()
        return cls(
            trim=(left, top, right, bottom),
            side=round(shortest * (longest / shortest) ** rng.random()),
            filter=get_args(Filter)[rng.integers(len(get_args(Filter)))],
            quality=int(rng.integers(*QUALITIES, endpoint=True)),
        )

    def box(self, width: int, height: int) -> Box:
        """The part of a photo that is left after trimming."""
        left, top, right, bottom = self.trim
        return left * width, top * height, (1 - right) * width, (1 - bottom) * height

    def size(self, width: int, height: int) -> tuple[int, int]:
        """The width and height of a photo's handled copy."""
        left, top, right, bottom = self.box(width, height)
        scale = self.side / max(right - left, bottom - top)
        return max(1, round(scale * (right - left))), max(1, round(scale * (bottom - top)))

    def __call__(self, photo: Image.Image) -> Pixels:
        """The handled copy, uint8 (h, w, 3)."""
        resample = Image.Resampling[self.filter.upper()]
        shrunk = photo.resize(self.size(*photo.size), resample, self.box(*photo.size), reducing_gap=1)
        shrunk.save(file := io.BytesIO(), "JPEG", quality=self.quality)
        return np.asarray(Image.open(file))
