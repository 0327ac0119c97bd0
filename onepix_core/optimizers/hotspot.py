"""hotspot: a search that uses the problem's structure.

Extreme colours work best, weak spots cluster, and distant edits roughly add up. So it tries corner colours
only, learns a map of where gains are, and improves its edits one at a time.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.gain_map import GainMap
from onepix_core.search.objective import Objective


class Hotspot(Optimizer):
    name: Literal["hotspot"] = "hotspot"
    title = "Hotspot"
    explanation = (
        "Tries extreme colours and learns a map of where the model is touchy. "
        "It then searches those spots closely, improving one edit at a time."
    )

    population: int = Field(12, ge=1, le=2000, description="Replacements tried in each step.")

    def search(self, objective: Objective, rng: np.random.Generator) -> None:
        gains = GainMap(objective.image, objective.space)
        held: dict[int, float] = {}  # each edit, and what it added when it was last measured
        margin = objective.clean_margin
        tried: dict[frozenset[int], set[int]] = {}
        while True:
            base, base_margin = dict(held), margin
            if len(held) == objective.space.pixels:
                weakest = min(held, key=held.__getitem__)
                freed = weakest if rng.random() < 0.5 else list(held)[rng.integers(len(held))]
                del base[freed]
                base_margin = objective(gains.edits([list(base)]))[0] if base else objective.clean_margin
                held[freed] = margin - base_margin
            seen = tried.setdefault(frozenset(base), set())
            seen |= held.keys()
            proposals = gains.propose(self.population, seen, rng)
            if not proposals:
                return
            seen.update(proposals)
            margins = objective(gains.edits([[*base, edit] for edit in proposals]), gains.heat)
            gains.learn(proposals, margins - base_margin)
            if margins.max() > margin:
                margin = margins.max()
                held = base | {proposals[margins.argmax()]: margin - base_margin}
