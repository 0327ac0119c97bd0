"""All edits in the RGB cube's corner colours, each named by one number."""

import numpy as np

from onepix_core.arrays import Ints
from onepix_core.search.space import CORNER_COLOURS, Space


class CornerEdits:
    """A name is a flat index into `shape`: (8 colours, rows, columns)."""

    def __init__(self, space: Space) -> None:
        self.shape = (len(CORNER_COLOURS), space.rows, space.columns)
        self.places = space.rows * space.columns

    def edits(self, names: Ints) -> Ints:
        """Rows of (x, y, r, g, b), in the shape of `names`."""
        colour, y, x = np.unravel_index(names, self.shape)
        return np.concatenate([x[..., None], y[..., None], CORNER_COLOURS[colour]], axis=-1)

    def in_every_colour(self, names: Ints) -> Ints:
        return (names[:, None] % self.places + self.places * np.arange(self.shape[0])).ravel()
