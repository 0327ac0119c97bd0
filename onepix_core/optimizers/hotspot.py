"""hotspot: a search that uses the problem's structure.

Extreme colours work best, weak spots cluster, and distant edits roughly add up. So it tries corner colours
only, learns where the gains are (gain_map.py), and in each step frees one edit and tries replacements for it.
"""

from collections.abc import Callable
from typing import Literal, NoReturn

import numpy as np
from pydantic import Field

from onepix_core.arrays import Ints
from onepix_core.optimizers.disguising import Disguising
from onepix_core.optimizers.gain_map import GainMap
from onepix_core.optimizers.holding import Base, Holding
from onepix_core.optimizers.random import RandomSearch
from onepix_core.search.objective import Objective

GROWTH = 0.15  # a step tries this share of the queries so far: small steps learn fastest, large ones score fastest
FEWEST_STEP = 16  # in a search for the fewest, every step tries this many


class Hotspot(Disguising):
    name: Literal["hotspot"] = "hotspot"
    title = "Hotspot"
    explanation = (
        "Tries extreme colours and learns a map of where the model is touchy. "
        "It then searches those spots closely, improving one edit at a time."
    )

    first_step: int = Field(12, ge=1, le=2000, description="Replacements tried in each step, at first.")
    population: int = Field(31, ge=1, le=2000, description="Steps grow until they try this many.")

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        self._improve(objective, rng, Holding(objective, self.reach, self.run))

    def search_fewest(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        """The same search. It adds edits until it succeeds, and after each success gives up the least needed."""
        self.search(objective, rng)

    def _improve(self, objective: Objective, rng: np.random.Generator, holding: Holding) -> NoReturn:
        """The numbers are those of "How hotspot works" in docs/optimizers.md."""
        gain_map = GainMap(objective.image, objective.space, rng)
        propose = self.proposer(objective, gain_map)
        while True:
            # In a search for the fewest, a success is the moment to give edits up.
            while objective.success and holding.margin > objective.enough and len(holding.held) > 1:
                holding.shrink()

            # 1. Free one edit. The rest are the base of this step.
            base, freed = holding.free_one(rng)

            # 2. Pick the most hopeful replacements that have not been tried on this base.
            wanted = FEWEST_STEP if objective.fewest else int(GROWTH * objective.queries)
            count = min(self.population, max(self.first_step, wanted))
            names = propose(base, count, holding.pointless_on(base))
            if not len(names):  # every corner colour has been tried here, so go on with the others
                (RandomSearch().search_fewest if objective.fewest else RandomSearch().search)(objective, rng)

            # 3. Score the base with each of them, and learn from the gains.
            gains = holding.gains(base, names, gain_map.heat)
            gain_map.learn(names, gains)

            # 4. Keep the best if it helps. Old gains then count for less, as they were measured beside other edits.
            if holding.keep_if_better(base, freed, names, gains) and holding.slots > 1:
                gain_map.fade()

    def proposer(self, objective: Objective, gain_map: GainMap) -> Callable[[Base, int, Ints], Ints]:
        """A function from (the base, a count, names to leave out) to the names of the edits worth trying next."""
        return lambda _, count, excluded: gain_map.propose(count, excluded)
