"""hotspot: a search that uses the problem's structure.

Extreme colours work best, weak spots cluster, and distant edits roughly add up. So it tries corner colours
only, learns where the gains are (gain_map.py), and in each step frees one edit and tries replacements for it.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self

import numpy as np
from pydantic import Field, model_validator

from onepix_core.arrays import Floats, Ints
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.corner_edits import CornerEdits
from onepix_core.optimizers.disguise import disguised
from onepix_core.optimizers.gain_map import GainMap
from onepix_core.optimizers.random import RandomSearch
from onepix_core.search.objective import Objective

if TYPE_CHECKING:
    from onepix_core.models.classifier import Guard

GROWTH = 0.15  # a step tries this share of the queries so far: small steps learn fastest, large ones score fastest
FREE_WEAKEST = 0.35  # how often the edit worth least is freed, rather than any
RUNNERS_UP_FROM = 4  # with this many edits, a step's runners-up are taken on too,
RUNNER_UP_SHARE = 0.5  # if they gained this share of what its winner did
UNDISGUISED = {"reach": 255, "run": 1}

Worths = dict[int, float]
"""Edits by name, each with what it added to the margin when that was last measured."""


class Hotspot(Optimizer):
    name: Literal["hotspot"] = "hotspot"
    title = "Hotspot"
    explanation = (
        "Tries extreme colours and learns a map of where the model is touchy. "
        "It then searches those spots closely, improving one edit at a time."
    )

    first_step: int = Field(12, ge=1, le=2000, description="Replacements tried in each step, at first.")
    population: int = Field(31, ge=1, le=2000, description="Steps grow until they try this many.")
    reach: int | None = Field(
        None, ge=1, le=255, description="How far a colour moves from the pixel’s own; less is milder."
    )
    run: int | None = Field(None, ge=1, le=8, description="Edits go in rows of this many, so that none stands alone.")

    @model_validator(mode="before")
    @classmethod
    def _both_or_neither(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Whoever sets one has chosen the disguise; with neither, it is chosen for the model's defence."""
        chosen = {name: given[name] for name in UNDISGUISED if given.get(name) is not None}
        return given | UNDISGUISED | chosen if chosen else given

    def against(self, guard: "Guard | None", pixels: int, size: int) -> Self:
        if self.run is not None:
            return self
        if not guard or not guard.lone_pixels_only or size > 1:
            return self.model_copy(update=UNDISGUISED)
        disguise = {"reach": guard.unnoticed} if pixels == 1 else {"run": 3 if pixels == 3 else 2}
        return self.model_copy(update=UNDISGUISED | disguise)

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        assert self.reach and self.run, "attack() has called against()"
        corners = CornerEdits(objective.space)
        slots = max(1, objective.space.pixels // self.run)
        gain_map = GainMap(objective.image, objective.space, rng)
        propose = self.proposer(objective, gain_map)
        held: Worths = {}
        plan: Worths = {}  # what is held, with runners-up that have not yet been scored together with it
        margin = objective.clean_margin
        margin_of: dict[frozenset[int], float] = {frozenset(): margin}
        tried_on: dict[frozenset[int], Ints] = defaultdict(lambda: np.empty(0, np.int64))
        while True:
            freed = _edit_to_free(plan, rng) if len(plan) == slots else None
            base = np.array(sorted(plan.keys() - {freed}), np.int64)
            key = frozenset(base.tolist())
            count = min(self.population, max(self.first_step, int(GROWTH * objective.queries)))
            excluded = np.unique(np.concatenate([tried_on[key], corners.in_every_colour(base), np.fromiter(plan, int)]))
            names = propose(base, count, excluded)
            if not len(names):  # every corner colour has been tried here, so go on with the others
                RandomSearch().search(objective, rng)
            tried_on[key] = np.concatenate([tried_on[key], names])

            last = names if key in margin_of else np.append(names, base[0])  # a repeat scores the base alone
            candidates = corners.edits(np.column_stack([np.tile(base, (len(last), 1)), last]))
            margins = objective(disguised(candidates, objective, self.reach, self.run), gain_map.heat)
            base_margin = margin_of.setdefault(key, margins[-1])
            gains = margins[: len(names)] - base_margin
            gain_map.learn(names, gains)

            if base_margin + gains.max() > margin:
                held = {name: plan[name] for name in base.tolist()} | {int(names[gains.argmax()]): gains.max()}
                margin = margin_of[frozenset(held)] = base_margin + gains.max()
                plan = _with_runners_up(held, names, gains, slots, corners.places)
                if slots > 1:
                    gain_map.fade()
            else:
                if freed is not None and plan.keys() == held.keys():
                    held[freed] = margin - base_margin
                plan = held

    def proposer(self, objective: Objective, gain_map: GainMap) -> Callable[[Ints, int, Ints], Ints]:
        """A function from (the base's edits, a count, names to leave out) to the edits worth trying next."""
        return lambda _, count, excluded: gain_map.propose(count, excluded)


def _edit_to_free(plan: Worths, rng: np.random.Generator) -> int:
    return min(plan, key=plan.__getitem__) if rng.random() < FREE_WEAKEST else list(plan)[rng.integers(len(plan))]


def _with_runners_up(held: Worths, names: Ints, gains: Floats, slots: int, places: int) -> Worths:
    if slots < RUNNERS_UP_FROM:
        return held
    good = gains > max(0, RUNNER_UP_SHARE * gains.max())
    one_a_place = {name % places: (name, gain) for name, gain in zip(names[good].tolist(), gains[good], strict=True)}
    one_a_place |= {name % places: (name, worth) for name, worth in held.items()}
    return dict(sorted(one_a_place.values(), key=lambda pair: -pair[1])[:slots])
