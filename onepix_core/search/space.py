"""The candidates that an attack may try."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from onepix_core.arrays import Floats, Ints

CORNER_COLOURS: Ints = np.array(list(product((0, 255), repeat=3)))
"""The RGB cube's corners; bits 2, 1 and 0 of an index are red, green and blue."""


@dataclass(frozen=True)
class Space:
    """Up to `pixels` squares of side `size`, whose top left corners lie on a grid of `rows` by `columns`."""

    rows: int
    columns: int
    pixels: int
    size: int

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
