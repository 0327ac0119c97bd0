"""A batch of feature maps, stored as the few places where each differs from one base map."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from onepix_core.arrays import Ints


@dataclass(frozen=True)
class Patch:
    base: Tensor
    """The base image's map, (h, w, channels)."""
    count: int
    changed: Ints
    """Ascending flat indices into (count, h, w)."""
    rows: Tensor
    """The values there, (len(changed), channels)."""

    @property
    def area(self) -> int:
        return self.base.shape[0] * self.base.shape[1]

    def rows_over(self, wider: Ints) -> Tensor:
        """The values at `wider`, which holds all of `changed`."""
        if len(wider) == len(self.changed):
            return self.rows
        own = torch.from_numpy(np.searchsorted(wider, self.changed))
        return rows_at(self.base, wider).index_copy_(0, own, self.rows)

    def dense(self) -> Tensor:
        """(count, channels, h, w), laid out channels-last."""
        maps = self.base.expand(self.count, -1, -1, -1).clone(memory_format=torch.contiguous_format)
        maps.flatten(0, 2).index_copy_(0, torch.from_numpy(self.changed), self.rows)
        return maps.permute(0, 3, 1, 2)

    def with_rows(self, base: Tensor, changed: Ints, rows: Tensor) -> Self:
        return type(self)(base, self.count, changed, rows)


def rows_at(base: Tensor, flat: Ints) -> Tensor:
    table = base.flatten(0, 1)
    return table.index_select(0, torch.from_numpy(flat % len(table)))
