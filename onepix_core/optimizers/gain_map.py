"""What hotspot has learned about an image: the gain that it hopes for from each colour in each cell of a grid.

Near edits that have been tried, the hope is their mean gain. Elsewhere it is an optimistic guess: the colour's
contrast with the image, times how touchy that region has been, times how well that colour has done.
"""

import numpy as np

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.search.space import Space
from onepix_core.search.stored_arrays import HEAT_CELLS

# Distances are in cells, of which an image has at most 32 by 32. docs/performance.md says how these were chosen.
NEAR = 1.2  # a gain tells about places this far away,
FLIP_LIKENESS = 0.12  # and this much about the colour with one channel flipped
GUESS_WEIGHT = 0.15  # the guess counts as this share of one try,
OPTIMISM = 2.2  # and is this many times the usual gain
CONTRAST_POWER = {"pixel cells": 3.5, "wider cells": 1.5}
CENTRE_PULL = 2.2
REGION = 1.1
REGION_GUESS_WEIGHT = 0.35
LOSS_WEIGHT = 0.3  # a loss shows a touchy region too
CROWD_PENALTY = 3.0  # spreads one step's tries over several spots
MEMORY = 0.8  # what old gains still count for once the held edits have changed


class GainMap:
    def __init__(self, image: Pixels, space: Space, rng: np.random.Generator) -> None:
        self._rng, self._shape = rng, space.corner_shape
        self._likeness = FLIP_LIKENESS ** (space.colours[:, None] != space.colours).sum(axis=2)
        self._grid = (len(space.colours), min(space.rows, HEAT_CELLS), min(space.columns, HEAT_CELLS))
        self._edges = [-(-np.arange(self._grid[axis] + 1) * self._shape[axis] // self._grid[axis]) for axis in (1, 2)]
        self._room = np.outer(np.diff(self._edges[0]), np.diff(self._edges[1]))
        power = CONTRAST_POWER["pixel cells" if self._room.mean() < 2 else "wider cells"]
        self._contrast = contrasts(image, space) ** power + 1e-4
        summed = np.add.reduceat(np.add.reduceat(self._contrast, self._edges[0][:-1], 1), self._edges[1][:-1], 2)
        self._cell_contrast = summed / self._room * rng.lognormal(0, 0.15, self._grid)

        gaps = [abs(np.subtract.outer(np.arange(cells), np.arange(cells))) for cells in self._grid[1:]]
        self._near = [np.exp(-gap / NEAR) for gap in gaps]
        self._region = [np.exp(-np.minimum(0.5 * (gap / REGION) ** 2, 30)) for gap in gaps]
        y, x = ((2 * np.arange(cells) + 1) / cells - 1 for cells in self._grid[1:])
        self._centre = self._touchiness = np.exp(-CENTRE_PULL * (y[:, None] ** 2 + x**2 - 0.4))
        # Each holds two sums: what was gained, and what that is measured against.
        self._by_edit = np.zeros((2, *self._grid))
        self._by_cell = np.zeros((2, *self._grid[1:]))
        self._by_colour = np.zeros((2, self._grid[0]))

    def learn(self, names: Ints, gains: Floats) -> None:
        colour, y, x = cell = self._cells(names)
        effect, contrast = np.maximum(gains, -LOSS_WEIGHT * gains), self._cell_contrast[cell]
        np.add.at(self._by_edit[0], cell, gains)
        np.add.at(self._by_edit[1], cell, 1)
        np.add.at(self._by_cell[0], (y, x), effect)
        np.add.at(self._by_cell[1], (y, x), contrast)
        usual = self._by_cell[0].sum() / self._by_cell[1].sum() or 1.0
        gained, tried = self._region[0] @ self._by_cell @ self._region[1]
        self._touchiness = (gained + REGION_GUESS_WEIGHT * usual * self._centre) / (tried + REGION_GUESS_WEIGHT)
        np.add.at(self._by_colour[0], colour, effect)
        np.add.at(self._by_colour[1], colour, contrast * self._touchiness[y, x])

    def fade(self) -> None:
        self._by_edit *= MEMORY

    def propose(self, count: int, excluded: Ints) -> Ints:
        """The most hopeful edits that are not `excluded`, which holds no name twice."""
        hope = self._hope()
        used = np.bincount(np.ravel_multi_index(self._cells(excluded), self._grid), minlength=hope.size)
        hope[used.reshape(self._grid) >= self._room] = -np.inf
        shortlist = best_first(hope.ravel(), min(6 * count, count + 200))
        _, y, x = np.unravel_index(shortlist, self._grid)
        better_neighbours = np.tril((abs(y[:, None] - y) <= 1) & (abs(x[:, None] - x) <= 1), -1).sum(axis=1)
        rank = np.arange(1, len(shortlist) + 1) * (1.0 + better_neighbours) ** CROWD_PENALTY
        cells = shortlist[np.argsort(rank, kind="stable")[:count]]
        if self._grid == self._shape:
            return cells
        taken = set(excluded.tolist())
        return np.array([self._edit_in(cell, taken) for cell in cells], np.int64)

    def heat(self) -> Pixels:
        """The regions' touchiness as a picture."""
        y, x = (np.arange(HEAT_CELLS) * cells // HEAT_CELLS for cells in self._grid[1:])
        above_least = self._touchiness - self._touchiness.min()
        heat: Pixels = (255 * above_least / (above_least.max() or 1)).astype(np.uint8)[y][:, x]
        return heat

    def _hope(self) -> Floats:
        gained, expected = self._by_colour + (self._by_colour[1].mean() or 1.0)
        guess = OPTIMISM * self._cell_contrast * self._touchiness * ((gained / expected) ** 2)[:, None, None]
        nearby = self._likeness @ (self._near[0] @ self._by_edit @ self._near[1]).reshape(2, self._grid[0], -1)
        gains, tries = nearby.reshape(2, *self._grid)
        hope: Floats = (gains + GUESS_WEIGHT * guess) / (tries + GUESS_WEIGHT)
        return hope

    def _cells(self, names: Ints) -> tuple[Ints, Ints, Ints]:
        colour, y, x = np.unravel_index(names, self._shape)
        return colour, y * self._grid[1] // self._shape[1], x * self._grid[2] // self._shape[2]

    def _edit_in(self, cell: int, taken: set[int]) -> int:
        """A place in the cell, leaning to high contrast."""
        colour, y, x = np.unravel_index(cell, self._grid)
        rows, columns = np.arange(*self._edges[0][y : y + 2]), np.arange(*self._edges[1][x : x + 2])
        names = ((colour * self._shape[1] + rows[:, None]) * self._shape[2] + columns).ravel()
        appeal = self._contrast.ravel()[names] * self._rng.lognormal(0, 0.3, len(names))
        return next(int(name) for name in names[np.argsort(-appeal)] if name not in taken)


def best_first(values: Floats, count: int) -> Ints:
    """The indices of up to `count` largest values, leaving out minus infinity."""
    top = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    top = top[np.argsort(-values[top], kind="stable")]
    return top[values[top] > -np.inf]


def contrasts(image: Pixels, space: Space) -> Floats:
    """(colours, rows, columns): each corner colour's distance from the pixel in the middle of each square."""
    middle = space.middles(image).transpose(2, 0, 1)
    squares = (np.stack([level, 1 - level]) ** 2 for level in middle.astype(np.float32) / 255)
    distance: Floats = np.sqrt(sum(each[ends] for each, ends in zip(squares, space.colours.T // 255, strict=True)))
    return distance
