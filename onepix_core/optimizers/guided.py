"""guided: hotspot with a look inside the model. Gradients propose edits, and exact scores decide."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NoReturn

import numpy as np
from pydantic import Field

from onepix_core.arrays import Floats, Ints, is_small
from onepix_core.optimizers.base import STEP_SHARE
from onepix_core.optimizers.gain_map import GainMap, best_first
from onepix_core.optimizers.holding import Base, Holding
from onepix_core.optimizers.hotspot import Hotspot
from onepix_core.optimizers.running_mean import smallest_successes
from onepix_core.search.objective import Objective

LEAST_STEPS, MOST_STEPS = 10, 75  # of the running mean, from its first success on
EXACT_QUERIES = 3  # what an exact search needs for each edit


class Guided(Hotspot):
    name: Literal["guided"] = "guided"  # type: ignore[assignment]
    title = "Guided (white-box)"
    explanation = (
        "Looks inside the model, at its gradient, to see which edits should help most. "
        "It then searches as Hotspot does, and each look counts as three tries."
    )
    white_box = True

    gradient_share: float = Field(0.5, ge=0.1, le=1, description="The share of each step that the gradient proposes.")

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        (self.search_fewest if objective.threat.robust else super().search)(objective, rng)

    def search_fewest(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        """Gradients find a success and shrink it. Once it is small enough to search exactly, hotspot takes over.

        A robust attack stays with gradients: each sees fresh handlings, where hotspot would learn the quirks of a few.
        """
        # A small picture often falls to one edit, which shrinking a larger success can miss.
        if is_small(objective.image.shape) and not objective.threat.robust:
            with objective.stage(1, STEP_SHARE * objective.limits.budget):
                self.search(objective, rng)
        holding = Holding(objective, self.reach, self.run)
        for step, smallest in enumerate(smallest_successes(objective), 1):
            affordable = EXACT_QUERIES * len(smallest) <= objective.queries_left
            if step >= (LEAST_STEPS if affordable else MOST_STEPS) and not objective.threat.robust:
                holding.hold(smallest)
                break
        self._improve(objective, rng, holding)

    def proposer(self, objective: Objective, gain_map: GainMap) -> Callable[[Base, int, Ints], Ints]:
        @lru_cache(maxsize=4)
        def predicted_gains(base: Base) -> Floats:
            edits = objective.space.corner_edits(base)
            return objective.space.corner_gains(
                objective.gradient(edits), objective.threat.image(objective.image, edits)
            )

        def propose(base: Base, count: int, excluded: Ints) -> Ints:
            gains = predicted_gains(base).copy()
            gains[excluded] = -np.inf
            steepest = best_first(gains, max(1, round(self.gradient_share * count)))
            return np.concatenate([steepest, gain_map.propose(count - len(steepest), np.append(excluded, steepest))])

        return propose
