"""The edits that hotspot holds, what each is worth, and what has been tried beside them."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.search.disguise import disguised
from onepix_core.search.objective import Objective
from onepix_core.search.pruning import without_each

FREE_WEAKEST = 0.35  # how often the edit worth least is freed, rather than any,
FREE_WEAKEST_OF_FEWEST = 0.8  # and the same in a search for the fewest
RUNNERS_UP_FROM = 4  # with this many edits, a step's runners-up are taken on too,
RUNNER_UP_SHARE = 0.5  # if they gained this share of what its winner did
MEASURE_EVERY = 4  # worths are measured again after this many queries an edit
MOST_DROPPED = 0.2  # the share of the edits that one success may give up

Base = tuple[int, ...]
"""The edits that all of a step's candidates share, by their names in `Space`, in order."""
Worths = dict[int, float]
"""Edits by name, each with what it added to the margin when that was last measured."""


class Holding:
    """The edits that the search holds, at most `slots` of them, and what it remembers of each base."""

    def __init__(self, objective: Objective, reach: int | None, run: int | None) -> None:
        self.objective, self.space, self.reach, self.run = objective, objective.space, reach or 255, run or 1
        self.slots, self.margin = max(1, self.space.pixels // self.run), objective.clean_margin
        self.measured_at = -np.inf
        self.held: Worths = {}
        self.hoped: Worths = {}
        """What is held, with runners-up that have not yet been scored together with it."""
        self.margin_of: dict[Base, float] = {(): self.margin}
        self.tried_on: dict[Base, list[int]] = defaultdict(list)

    def free_one(self, rng: np.random.Generator) -> tuple[Base, int | None]:
        """The base, and the edit left out of it: none while a slot is empty, and often the one worth least."""
        freed, hoped = None, self.hoped
        if len(hoped) == self.slots:
            weakest = rng.random() < (FREE_WEAKEST_OF_FEWEST if self.objective.fewest else FREE_WEAKEST)
            freed = min(hoped, key=hoped.__getitem__) if weakest else list(hoped)[rng.integers(len(hoped))]
        return tuple(sorted(hoped.keys() - {freed})), freed

    def pointless_on(self, base: Base) -> Ints:
        """The edits that were tried on this base, that would cover one of its own, or that are held already."""
        covering = self.space.in_every_colour(np.array(base, np.int64))
        return np.unique(np.concatenate([covering, np.array([*self.tried_on[base], *self.hoped], np.int64)]))

    def score(self, names: Ints, heat: Callable[[], Pixels] | None = None) -> Floats:
        """The margins of candidates given by the names of their edits, (n, k)."""
        edits = self.space.corner_edits(names)
        return self.objective(disguised(edits, self.objective.image, self.space, self.reach, self.run), heat)

    def gains(self, base: Base, names: Ints, heat: Callable[[], Pixels]) -> Floats:
        """What each of `names` adds to the base. A new base is also scored alone, by repeating one of its edits."""
        added = names if base in self.margin_of else np.append(names, base[0])
        margins = self.score(np.column_stack([np.tile(base, (len(added), 1)), added]), heat)
        self.tried_on[base] += names.tolist()
        return margins[: len(names)] - self.margin_of.setdefault(base, margins[-1])

    def hold(self, worths: Worths) -> None:
        """Hold just these edits, with no slot to spare."""
        base = tuple(sorted(worths))
        if base not in self.margin_of:
            self.margin_of[base] = self.score(np.array([base]))[0]
        self.held, self.hoped, self.slots, self.margin = worths, worths, len(worths), self.margin_of[base]

    def measure(self) -> None:
        """Find what each edit is worth now, by leaving it out."""
        bases = without_each(np.array(sorted(self.held)))
        margins = self.score(bases)
        self.margin_of.update(zip(map(tuple, bases.tolist()), margins, strict=True))
        self.held = self.hoped = dict(zip(sorted(self.held), self.margin - margins, strict=True))
        self.measured_at = self.objective.queries

    def shrink(self) -> None:
        """Give up the edits worth least: as many as the margin can spare, and at least one."""
        if self.objective.queries - self.measured_at > MEASURE_EVERY * len(self.held):
            self.measure()
        weakest_first = sorted(self.held, key=self.held.__getitem__)
        spare = (np.cumsum([self.held[name] for name in weakest_first]) < self.margin - self.objective.enough).sum()
        dropped = max(1, int(min(spare, MOST_DROPPED * len(self.held))))
        self.hold({name: self.held[name] for name in weakest_first[dropped:]})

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
