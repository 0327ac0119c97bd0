"""What hotspot has learned about an image, and the edits that it proposes from that."""

import numpy as np

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.search.space import CORNER_COLOURS, Space
from onepix_core.search.stored_arrays import HEAT_CELLS


class GainMap:
    """An edit is named by one number: its flat index in (rows, columns, 8 corner colours)."""

    def __init__(self, image: Pixels, space: Space) -> None:
        self.shape = (space.rows, space.columns, 8)
        middle = image[space.size // 2 :, space.size // 2 :][: space.rows, : space.columns]
        self.prior = np.abs(middle[:, :, None] - CORNER_COLOURS).sum(axis=3) ** 3.0 + 1
        self.gains: dict[int, float] = {}
        self.total, self.count = np.zeros((2, HEAT_CELLS, HEAT_CELLS))
        cells = np.arange(HEAT_CELLS)
        self.blur = np.exp(-0.5 * ((cells[:, None] - cells) / 1.5) ** 2)

    def edits(self, names: list[list[int]]) -> Ints:
        y, x, colour = np.unravel_index(names, self.shape)
        return np.concatenate([x[..., None], y[..., None], CORNER_COLOURS[colour]], axis=-1)

    def learn(self, names: list[int], gains: Floats) -> None:
        self.gains.update(zip(names, gains.tolist(), strict=True))
        cells = self._cells(np.array(names))
        np.add.at(self.total, cells, np.abs(gains))
        np.add.at(self.count, cells, 1)

    def propose(self, count: int, seen: set[int], rng: np.random.Generator) -> list[int]:
        best = sorted(self.gains, key=self.gains.__getitem__)[::-1][:30]
        proposals = [name for name in best if name not in seen][: count // 3]
        for name in best[: count // 3]:
            near = np.array(np.unravel_index(name, self.shape)) + np.array([*rng.integers(-2, 3, 2), 0])
            proposals.append(int(np.ravel_multi_index(tuple(near), self.shape, mode="clip")))
        places = np.arange(0, self.prior.size, 8)
        weights = (self.prior.reshape(-1, 8) * self._smooth()[self._cells(places)][:, None] ** 2).ravel()
        weights[list(seen)] = 0
        if weights.any():
            proposals += rng.choice(len(weights), 2 * count, p=weights / weights.sum()).tolist()
        return [name for name in dict.fromkeys(proposals) if name not in seen][:count]

    def heat(self) -> Pixels:
        smooth = self._smooth()
        heat: Pixels = (255 * (smooth - smooth.min()) / (np.ptp(smooth) or 1)).astype(np.uint8)
        return heat

    def _cells(self, names: Ints) -> tuple[Ints, Ints]:
        y, x, _ = np.unravel_index(names, self.shape)
        return y * HEAT_CELLS // self.shape[0], x * HEAT_CELLS // self.shape[1]

    def _smooth(self) -> Floats:
        mean = self.total.sum() / (self.count.sum() or 1) or 1.0
        smooth: Floats = (self.blur @ self.total @ self.blur / mean + 1) / (self.blur @ self.count @ self.blur + 1)
        return smooth
