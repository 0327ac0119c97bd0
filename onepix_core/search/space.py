"""The candidates that an attack may try."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveInt

from onepix_core.arrays import Floats, Ints
from onepix_core.errors import OnepixError

MAX_PIXELS = 1000
EditCount = Annotated[int, Field(ge=1, le=MAX_PIXELS)]

CORNER_COLOURS: Ints = np.array(list(product((0, 255), repeat=3)))
"""The RGB cube's corners; bits 2, 1 and 0 of an index are red, green and blue."""
COLOUR_NAMES = ("black", "blue", "green", "cyan", "red", "magenta", "yellow", "white")


def conspicuousness(change: Ints, axis: int) -> Ints:
    """Of changes of colour, whose channels lie along `axis`. One of hue counts for more than one of brightness."""
    most, least = change.max(axis=axis), change.min(axis=axis)
    total: Ints = np.maximum(most, -least) + most - least
    return total


class EditSetting(NamedTuple):
    pixels: EditCount
    size: PositiveInt

    @property
    def area(self) -> int:
        return self.pixels * self.size**2

    def __str__(self) -> str:
        plural = "" if self.pixels == 1 else "s"
        return (
            f"{self.pixels} pixel{plural}"
            if self.size == 1
            else f"{self.pixels} square{plural} of {self.size}×{self.size}"
        )


@dataclass(frozen=True)
class Space:
    """Up to `pixels` squares of side `size`, whose top left corners lie on a grid of `rows` by `columns`."""

    rows: int
    columns: int
    pixels: int
    size: int

    @classmethod
    def within(cls, image_size: tuple[int, int], pixels: int, size: int) -> Self:
        height, width = image_size
        if size > min(height, width):
            raise OnepixError(f"A square of {size}×{size} does not fit in the model's {width}×{height} image.")
        return cls(height - size + 1, width - size + 1, pixels, size)

    @property
    def upper(self) -> Ints:
        """The largest x, y, r, g and b, inclusive."""
        return np.array([self.columns - 1, self.rows - 1, 255, 255, 255])

    @property
    def gene_upper(self) -> Ints:
        return np.tile(self.upper, self.pixels)

    def random(self, count: int, rng: np.random.Generator) -> Ints:
        """Candidates (count, pixels, 5), with any place and colour as likely as any other."""
        return rng.integers(0, self.upper, (count, self.pixels, 5), endpoint=True)

    def from_genes(self, genes: Floats) -> Ints:
        """The nearest candidates to real-valued rows (count, 5 * pixels)."""
        return np.rint(genes).clip(0, self.gene_upper).astype(np.int64).reshape(-1, self.pixels, 5)
