"""Sparse-RS (Croce et al., 2022, arXiv 2006.12834): random search over corner colours, one query a step."""

from bisect import bisect_left
from typing import Literal, NoReturn

import numpy as np
from pydantic import Field

from onepix_core.optimizers.base import Optimizer
from onepix_core.search.objective import Objective

# The paper's schedule: after these shares of the budget, the share of edits moved is divided by the next number.
BUDGET_SHARES = (0.005, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)
DIVISORS = (2, 4, 5, 6, 8, 10, 12, 15, 20)


class SparseRS(Optimizer):
    name: Literal["sparse-rs"] = "sparse-rs"
    title = "Sparse-RS"
    explanation = (
        "Holds one candidate in pure, extreme colours and moves a few of its edits to random places. "
        "It keeps a move only if the model is fooled more, and moves fewer edits as it goes."
    )

    share: float = Field(0.3, ge=0.01, le=2, description="Scales the share of the edits that each step moves.")

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        space = objective.space
        held = space.random_corners(space.pixels, rng)
        margin = objective(held[None])[0]
        while True:
            divisor = DIVISORS[bisect_left(BUDGET_SHARES, objective.queries / objective.limits.budget)]
            moves = max(1, int(self.share / divisor * space.pixels))
            trial = held.copy()
            trial[rng.choice(space.pixels, moves, replace=False)] = space.random_corners(moves, rng)
            if (trial_margin := objective(trial[None])[0]) > margin:
                held, margin = trial, trial_margin
