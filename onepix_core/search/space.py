"""The candidates that a threat allows, in the forms that optimizers work with: edits, genes, and corner edits."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from onepix_core.arrays import Floats, Ints, Pixels

CORNER_COLOURS: Ints = np.array(list(product((0, 255), repeat=3)))
"""The RGB cube's corners; bits 2, 1 and 0 of an index are red, green and blue."""
COLOUR_NAMES = ("black", "blue", "green", "cyan", "red", "magenta", "yellow", "white")


@dataclass(frozen=True)
class Space:
    """Up to `pixels` squares of side `size`, whose top left corners lie on a grid of `rows` by `columns`."""

    rows: int
    columns: int
    pixels: int
    size: int
    grey: bool = False

    @property
    def colours(self) -> Ints:
        """The corner colours, (8, 3); or of a grey space just black and white, (2, 3)."""
        return CORNER_COLOURS[::7] if self.grey else CORNER_COLOURS

    @property
    def places(self) -> int:
        return self.rows * self.columns

    @property
    def upper(self) -> Ints:
        """The largest x, y, r, g and b, inclusive."""
        return np.array([self.columns - 1, self.rows - 1, 255, 255, 255])

    @property
    def gene_upper(self) -> Ints:
        """The same for a candidate written as one row of genes, (5 * pixels,)."""
        return np.tile(self.upper, self.pixels)

    @property
    def corner_shape(self) -> tuple[int, int, int]:
        """(colours, rows, columns). A flat index into it names one corner edit: an edit in a corner colour."""
        return len(self.colours), self.rows, self.columns

    def random(self, count: int, rng: np.random.Generator) -> Ints:
        """Candidates (count, pixels, 5), with any place and colour as likely as any other."""
        return rng.integers(0, self.upper, (count, self.pixels, 5), endpoint=True)

    def random_corners(self, count: int, rng: np.random.Generator) -> Ints:
        """Corner edits (count, 5)."""
        places = rng.integers(0, [self.columns, self.rows], (count, 2))
        return np.hstack([places, self.colours[rng.integers(0, len(self.colours), count)]])

    def scattered(self, edits: ArrayLike, count: int, rng: np.random.Generator) -> Ints:
        """Candidates (count, k, 5) with the colours of `edits` (k, 5), at random places."""
        moved = np.repeat(np.array(edits)[None], count, axis=0)
        moved[..., :2] = rng.integers(0, [self.columns, self.rows], moved[..., :2].shape)
        return moved

    def from_genes(self, genes: Floats) -> Ints:
        """The nearest candidates to real-valued rows (count, 5 * pixels)."""
        return np.rint(genes).clip(0, self.gene_upper).astype(np.int64).reshape(-1, self.pixels, 5)

    def corner_edits(self, names: ArrayLike) -> Ints:
        """(..., 5): the edits with these names."""
        colour, y, x = np.unravel_index(np.asarray(names, np.int64), self.corner_shape)
        return np.concatenate([x[..., None], y[..., None], self.colours[colour]], axis=-1)

    def in_every_colour(self, names: Ints) -> Ints:
        """The names of all the corner edits at the same places."""
        return (names[:, None] % self.places + self.places * np.arange(len(self.colours))).ravel()

    def middles(self, image: Pixels) -> Pixels:
        """(rows, columns, 3): the pixel in the middle of each place's square."""
        return image[self.size // 2 :, self.size // 2 :][: self.rows, : self.columns]

    def corner_gains(self, gradient: Floats, image: Pixels) -> Floats:
        """By name, what each corner edit would add to a score with this `gradient` (h, w, 3), were it linear."""
        gains = np.einsum("yxc,kc->kyx", gradient, self.colours.astype(np.float32)) - (gradient * image).sum(axis=2)
        for axis in (1, 2):
            gains = np.lib.stride_tricks.sliding_window_view(gains, self.size, axis).sum(axis=-1)
        return np.ravel(gains)
