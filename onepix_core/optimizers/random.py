"""The baseline: guess."""

from typing import Literal, NoReturn

import numpy as np
from pydantic import Field

from onepix_core.optimizers.base import Optimizer
from onepix_core.search.objective import Objective


class RandomSearch(Optimizer):
    name: Literal["random"] = "random"
    title = "Random guessing"
    explanation = (
        "Tries places and colours at random and learns nothing from the answers. "
        "Any optimizer worth the name has to beat it."
    )
    needs_scores = False

    population: int = Field(default=32, ge=1, le=2000, description="Guesses in each generation.")

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        while True:
            objective(objective.space.random(self.population, rng))
