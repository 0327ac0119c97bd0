"""Which places of a layer's output each place of its input can reach."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from onepix_core.arrays import Ints

NOWHERE = 2**40
Pair = tuple[int, int]


class Reach(NamedTuple):
    changed: Ints
    """The output places that changed, as ascending flat indices."""
    lands: Ints
    """(changed inputs, taps): the row of `changed` that each feeds through each tap, or len(changed) for none."""

    def feeders(self, unchanged: Ints | int, first_row: int = 0) -> Ints:
        """Which input row each tap of each changed output reads, from `first_row`; `unchanged` where none."""
        inputs, taps = self.lands.shape
        table = np.empty((len(self.changed) + 1, taps), np.int64)
        table[:-1] = unchanged
        table.ravel()[self.lands * taps + np.arange(taps)] = np.arange(first_row, first_row + inputs)[:, None]
        return table[:-1]


@dataclass(frozen=True)
class Kernel:
    """A sliding window. Each pair is (rows, columns); `padding` is what comes before the first of them."""

    size: Pair
    stride: Pair
    padding: Pair
    dilation: Pair
    input_shape: Pair
    output_shape: Pair

    def reach(self, changed: Ints, count: int) -> Reach:
        """Follow changed inputs, given as flat indices into (count, *input_shape)."""
        area = self.output_shape[0] * self.output_shape[1]
        image, y, x = np.unravel_index(changed, (count, *self.input_shape))
        down, across = self._forward
        landing = np.minimum(down[y] + across[x] + (image * area)[:, None], count * area)
        hit = np.zeros(count * area + 1, bool)
        hit[landing] = hit[-1] = True
        reached = np.flatnonzero(hit)
        row_of = np.empty(len(hit), np.int64)
        row_of[reached] = np.arange(len(reached))
        return Reach(reached[:-1], row_of[landing])

    def sources(self, changed: Ints) -> Ints:
        """(outputs, taps): the place in one input map behind each tap, or the map's area for padding."""
        y, x = np.divmod(changed % (self.output_shape[0] * self.output_shape[1]), self.output_shape[1])
        down, across = self._backward
        places: Ints = np.minimum(down[y] + across[x], self.input_shape[0] * self.input_shape[1])
        return places

    @cached_property
    def _forward(self) -> tuple[Ints, Ints]:
        tables = []
        for axis in (0, 1):
            output, rest = np.divmod(
                np.arange(self.input_shape[axis])[:, None] - self._offsets(axis), self.stride[axis]
            )
            tables.append(np.where(rest == 0, output, -1))
        return self._flat_parts(tables, self.output_shape)

    @cached_property
    def _backward(self) -> tuple[Ints, Ints]:
        starts = [np.arange(self.output_shape[axis])[:, None] * self.stride[axis] for axis in (0, 1)]
        return self._flat_parts([starts[axis] + self._offsets(axis) for axis in (0, 1)], self.input_shape)

    def _offsets(self, axis: int) -> Ints:
        return np.arange(self.size[axis]) * self.dilation[axis] - self.padding[axis]

    def _flat_parts(self, tables: list[Ints], shape: Pair) -> tuple[Ints, Ints]:
        """Two tables, by row and by column, whose sum is a flat index for each tap, or at least NOWHERE."""
        down, across = (
            np.where((table >= 0) & (table < length), table * step, NOWHERE)
            for table, length, step in zip(tables, shape, (shape[1], 1), strict=True)
        )
        return np.repeat(down, self.size[1], axis=1), np.tile(across, self.size[0])
