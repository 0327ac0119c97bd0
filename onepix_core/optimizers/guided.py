"""guided: hotspot with a look inside the model. Gradients propose edits, and exact scores decide."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import Field

from onepix_core.arrays import Floats, Ints
from onepix_core.optimizers.corner_edits import CornerEdits
from onepix_core.optimizers.gain_map import GainMap, best_first
from onepix_core.optimizers.hotspot import Hotspot
from onepix_core.scoring.edits import with_edits
from onepix_core.search.objective import Objective
from onepix_core.search.space import CORNER_COLOURS


class Guided(Hotspot):
    name: Literal["guided"] = "guided"  # type: ignore[assignment]
    title = "Guided (white-box)"
    explanation = (
        "Looks inside the model, at its gradient, to see which edits should help most. "
        "It then searches as Hotspot does, and each look counts as three tries."
    )
    white_box = True

    gradient_share: float = Field(0.5, ge=0.1, le=1, description="The share of each step that the gradient proposes.")

    def proposer(self, objective: Objective, gain_map: GainMap) -> Callable[[Ints, int, Ints], Ints]:
        corners, size = CornerEdits(objective.space), objective.space.size

        @lru_cache(maxsize=4)
        def predicted_gains(base: tuple[int, ...]) -> Floats:
            edits = corners.edits(np.array(base, np.int64))
            gradient = objective.gradient(edits)
            now = (gradient * with_edits(objective.image, edits, size)).sum(axis=2)
            by_pixel = np.einsum("yxc,kc->kyx", gradient, CORNER_COLOURS.astype(np.float32)) - now
            for axis in (1, 2):
                by_pixel = np.lib.stride_tricks.sliding_window_view(by_pixel, size, axis).sum(axis=-1)
            gains: Floats = by_pixel.ravel()
            return gains

        def propose(base: Ints, count: int, excluded: Ints) -> Ints:
            gains = predicted_gains(tuple(base.tolist())).copy()
            gains[excluded] = -np.inf
            steepest = best_first(gains, max(1, round(self.gradient_share * count)))
            return np.concatenate([steepest, gain_map.propose(count - len(steepest), np.append(excluded, steepest))])

        return propose
