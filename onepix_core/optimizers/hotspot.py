"""hotspot: a search that uses the problem's structure.

Extreme colours work best, weak spots cluster, and distant edits roughly add up. So it tries corner colours
only, learns where the gains are (gain_map.py), and in each step frees one edit and tries replacements for it.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal, NoReturn, Self

import numpy as np
from pydantic import Field, model_validator

from onepix_core.arrays import Floats, Ints
from onepix_core.models.spec import DefenceSpec
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.gain_map import GainMap
from onepix_core.optimizers.random import RandomSearch
from onepix_core.search.disguise import disguised
from onepix_core.search.objective import Objective
from onepix_core.search.space import Space
from onepix_core.search.threat import Threat

GROWTH = 0.15  # a step tries this share of the queries so far: small steps learn fastest, large ones score fastest
FREE_WEAKEST = 0.35  # how often the edit worth least is freed, rather than any
RUNNERS_UP_FROM = 4  # with this many edits, a step's runners-up are taken on too,
RUNNER_UP_SHARE = 0.5  # if they gained this share of what its winner did
UNDISGUISED = {"reach": 255, "run": 1}

Base = tuple[int, ...]
"""The edits that all of a step's candidates share, by their names in `Space`, in order."""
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

    def adapted_to(self, defence: DefenceSpec | None, threat: Threat) -> Self:
        if self.run is not None:
            return self
        disguise = {}
        if defence and defence.lone_pixels_only and threat.size == 1:
            if threat.pixels > 1:
                disguise = {"run": 3 if threat.pixels == 3 else 2}
            elif defence.threshold is not None:
                disguise = {"reach": min(max(defence.threshold, 1), 255)}
        return self.model_copy(update=UNDISGUISED | disguise)

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        """The numbers are those of "How hotspot works" in docs/optimizers.md."""
        assert self.reach and self.run, "attack() has called adapted_to()"
        space = objective.space
        gain_map = GainMap(objective.image, space, rng)
        propose = self.proposer(objective, gain_map)
        holding = _Holding(space, max(1, space.pixels // self.run), objective.clean_margin)
        while True:
            # 1. Free one edit. The rest are the base of this step.
            base, freed = holding.free_one(rng)

            # 2. Pick the most hopeful replacements that have not been tried on this base.
            count = min(self.population, max(self.first_step, int(GROWTH * objective.queries)))
            names = propose(base, count, holding.pointless_on(base))
            if not len(names):  # every corner colour has been tried here, so go on with the others
                RandomSearch().search(objective, rng)

            # 3. Score the base with each of them, and learn from the gains.
            candidates = disguised(holding.candidates(base, names), objective.image, space, self.reach, self.run)
            gains = holding.gains(base, names, objective(candidates, gain_map.heat))
            gain_map.learn(names, gains)

            # 4. Keep the best if it helps. Old gains then count for less, as they were measured beside other edits.
            if holding.keep_if_better(base, freed, names, gains) and holding.slots > 1:
                gain_map.fade()

    def proposer(self, objective: Objective, gain_map: GainMap) -> Callable[[Base, int, Ints], Ints]:
        """A function from (the base, a count, names to leave out) to the names of the edits worth trying next."""
        return lambda _, count, excluded: gain_map.propose(count, excluded)


class _Holding:
    """The edits that the search holds, at most `slots` of them, and what it remembers of each base."""

    def __init__(self, space: Space, slots: int, clean_margin: float) -> None:
        self.space, self.slots, self.margin = space, slots, clean_margin
        self.held: Worths = {}
        self.hoped: Worths = {}
        """What is held, with runners-up that have not yet been scored together with it."""
        self.margin_of: dict[Base, float] = {(): clean_margin}
        self.tried_on: dict[Base, list[int]] = defaultdict(list)

    def free_one(self, rng: np.random.Generator) -> tuple[Base, int | None]:
        """The base, and the edit left out of it: none while a slot is empty, and often the one worth least."""
        freed, hoped = None, self.hoped
        if len(hoped) == self.slots:
            weakest = rng.random() < FREE_WEAKEST
            freed = min(hoped, key=hoped.__getitem__) if weakest else list(hoped)[rng.integers(len(hoped))]
        return tuple(sorted(hoped.keys() - {freed})), freed

    def pointless_on(self, base: Base) -> Ints:
        """The edits that were tried on this base, that would cover one of its own, or that are held already."""
        covering = self.space.in_every_colour(np.array(base, np.int64))
        return np.unique(np.concatenate([covering, np.array([*self.tried_on[base], *self.hoped], np.int64)]))

    def candidates(self, base: Base, names: Ints) -> Ints:
        """The base with each of `names`. A new base is also scored alone, last, by repeating one of its edits."""
        added = names if base in self.margin_of else np.append(names, base[0])
        return self.space.corner_edits(np.column_stack([np.tile(base, (len(added), 1)), added]))

    def gains(self, base: Base, names: Ints, margins: Floats) -> Floats:
        """What each of `names` added to the base, given the margins of `candidates`."""
        self.tried_on[base] += names.tolist()
        return margins[: len(names)] - self.margin_of.setdefault(base, margins[-1])

    def keep_if_better(self, base: Base, freed: int | None, names: Ints, gains: Floats) -> bool:
        """Hold the base with the best of `names`, if that beats what is held. Returns whether it did."""
        if self.margin_of[base] + gains.max() <= self.margin:
            if freed is not None and self.hoped.keys() == self.held.keys():
                self.held[freed] = self.margin - self.margin_of[base]
            self.hoped = self.held
            return False
        self.held = {name: self.hoped[name] for name in base} | {int(names[gains.argmax()]): gains.max()}
        self.margin = self.margin_of[tuple(sorted(self.held))] = self.margin_of[base] + gains.max()
        self.hoped = _with_runners_up(self.held, names, gains, self.slots, self.space.places)
        return True


def _with_runners_up(held: Worths, names: Ints, gains: Floats, slots: int, places: int) -> Worths:
    if slots < RUNNERS_UP_FROM:
        return held
    good = gains > max(0, RUNNER_UP_SHARE * gains.max())
    one_a_place = {name % places: (name, gain) for name, gain in zip(names[good].tolist(), gains[good], strict=True)}
    one_a_place |= {name % places: (name, worth) for name, worth in held.items()}
    return dict(sorted(one_a_place.values(), key=lambda pair: -pair[1])[:slots])
