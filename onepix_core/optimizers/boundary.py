"""boundary: a search that needs only the model's label.

A label has no slope to climb, so it starts from the other side. It adds edits until the label changes, and then stays
at the boundary between the two answers, where each answer tells most about which edits matter (ratings.py).
"""

from typing import Literal, NoReturn

import numpy as np
from pydantic import Field

from onepix_core.arrays import Ints, Mask
from onepix_core.optimizers.disguising import Disguising
from onepix_core.optimizers.ratings import Ratings
from onepix_core.search.disguise import disguised
from onepix_core.search.objective import Objective
from onepix_core.search.space import Space

FIRST_MOST = 64  # edits in the largest of the first tries; each failed generation has four times as many
SCATTER = 2.5  # how far chance outweighs the ratings in them, since edits that crowd together do less,
PATTERNS = 8.0  # and later blotches and stripes
SHORTLIST = 128  # new edits come from this many of the most hopeful
BID_SHARE = {"fewest": 0.2, "fixed": 0.4}
FEW = 5  # with more edits held than this, bids seldom win and are made less often
DROP_ONLY_SHARE = 0.15
MOST_ADDED, ADDED_SHARE = 5, 0.3  # a trade brings in up to this many edits, or this share of those held,
BOLDNESS = 0.08  # and drops up to this share more strength than it should, as only a generation's best is kept


class Boundary(Disguising):
    name: Literal["boundary"] = "boundary"
    title = "Boundary (label only)"
    explanation = (
        "Reads only the model’s answer, never a score: it adds edits until the answer changes. "
        "It then trades weak edits for stronger ones, and drops those that it no longer needs."
    )
    needs_scores = False

    population: int = Field(default=16, ge=1, le=2000, description="Tries in each generation.")

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        """The numbers are those of "How boundary works" in docs/optimizers.md."""
        asker, ratings = _Asker(objective, self.reach, self.run), Ratings(objective.image, objective.space)
        # Each try of a robust attack is checked on its own, and only if it is smaller than the last success.
        robust = objective.threat.robust

        # 1. Get to the other side, with as many edits as that takes.
        ratings.hold(self._first_success(asker, ratings, rng))
        bid_share = BID_SHARE["fewest" if objective.fewest else "fixed"]
        while True:
            # 2. Make trades, whose answers are hard to foresee, and bids, which would be a better result.
            wanted = max(1, min(asker.allowed, len(ratings.held) - 1))
            hopefuls = ratings.hopefuls(max(SHORTLIST, 2 * len(ratings.held)), asker.tried_alone & (wanted == 1))
            tries: list[Ints] = []
            for _ in range(4 * self.population):
                if rng.random() < bid_share * min(1, FEW / len(ratings.held)) ** 2:
                    names = asker.one_a_place(ratings.ranked(np.append(ratings.held, hopefuls), rng))[:wanted]
                else:
                    names = asker.one_a_place(_trade(ratings, hopefuls, rng, smaller=robust))
                if asker.is_new(names):
                    tries.append(names)
                if len(tries) == self.population:
                    break
            if not tries:  # the corner colours are used up, so go on with the others
                objective(objective.space.random(self.population, rng)[:, :wanted])
                continue

            # 3. Rate the edits by the answers.
            fooled = asker.fooled(tries)
            ratings.learn(tries[: len(fooled)], fooled)

            # 4. Move to the smallest success, unless it is larger than the one held.
            if wins := [tries[index] for index in np.flatnonzero(fooled) if len(tries[index]) <= len(ratings.held)]:
                ratings.hold(min(wins, key=lambda names: (len(names), -ratings.strengths(names).sum())))

    def search_fewest(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        """The same search, which is always after fewer edits."""
        self.search(objective, rng)

    def _first_success(self, asker: "_Asker", ratings: Ratings, rng: np.random.Generator) -> Ints:
        """Ever more edits. Noise gives only a few of the classes, so later tries form patterns, to reach a target."""
        space, most, patterns = asker.objective.space, FIRST_MOST, 0.0
        while True:
            counts = np.rint(np.geomspace(1, min(most, space.places), max(2, self.population))).astype(int)
            tries = [_scatter(ratings, space, count, patterns * rng.random(), rng) for count in counts]
            if (fooled := asker.fooled(tries)).any():
                return tries[fooled.argmax()]
            most, patterns = min(4 * most, space.places), PATTERNS


def _scatter(ratings: Ratings, space: Space, count: int, patterns: float, rng: np.random.Generator) -> Ints:
    """`count` edits at different places, drawn by their ratings plus a random smooth pattern for each colour."""
    from scipy.ndimage import zoom  # late, since the home page imports every optimizer

    colours, *sides = space.corner_shape
    coarse = rng.standard_normal((colours, *np.rint(np.minimum(sides, 16) ** rng.random(2)).astype(int)))
    rows, columns = (
        zoom(np.eye(few), (side / few, 1), order=1) for side, few in zip(sides, coarse.shape[1:], strict=True)
    )
    pattern = (rows @ coarse @ columns.T).ravel()
    appeal = (ratings.means + patterns * pattern + SCATTER * rng.standard_normal(len(pattern))).reshape(colours, -1)
    places = np.argsort(-appeal.max(axis=0))[:count]
    names: Ints = appeal[:, places].argmax(axis=0) * space.places + places
    return names


def _trade(ratings: Ratings, hopefuls: Ints, rng: np.random.Generator, *, smaller: bool) -> Ints:
    """Add a few hopeful edits, and drop as many weak ones as should leave the try about on the boundary."""
    most = max(MOST_ADDED, ADDED_SHARE * len(ratings.held))
    count = 0 if rng.random() < DROP_ONLY_SHARE else int((1 + most) ** rng.random())
    added, weakest_first = ratings.ranked(hopefuls, rng)[:count], ratings.ranked(ratings.held, rng)[::-1]
    dared = BOLDNESS * rng.random() * ratings.strengths(ratings.held).sum()
    spare = max(0, ratings.spare) + ratings.strengths(added).sum() + dared
    dropped = 1 + max(int(abs(ratings.strengths(weakest_first).cumsum() - spare).argmin()), count * smaller)
    return np.append(added, weakest_first[dropped:])


class _Asker:
    """Puts sets of edits, given by their names in `Space`, to the objective, and keeps only whether each fooled it."""

    def __init__(self, objective: Objective, reach: int | None, run: int | None) -> None:
        self.objective, self._space, self._reach, self._run = objective, objective.space, reach or 255, run or 1
        self.allowed = max(1, self._space.pixels // self._run)
        self.tried_alone = np.zeros(np.prod(self._space.corner_shape), bool)
        self._seen = {hash(())}

    def one_a_place(self, names: Ints) -> Ints:
        """Of several edits at one place, only the first."""
        return names[np.sort(np.unique(names % self._space.places, return_index=True)[1])]

    def is_new(self, names: Ints) -> bool:
        """True once for each set."""
        key = hash(tuple(sorted(names.tolist())))
        new = key not in self._seen
        self._seen.add(key)
        return new

    def fooled(self, tries: list[Ints]) -> Mask:
        """A robust attack's answers end at the first success, after which larger tries would go unchecked."""
        if not self.objective.threat.robust:
            return self._ask(tries)
        answers = []
        for names in tries:
            answers.append(self._survives(names))
            if answers[-1]:
                break
        return np.array(answers)

    def _survives(self, names: Ints) -> bool:
        """Fooling a few handled copies is not enough where the objective goes on to check fresh ones."""
        earlier, fooled = self.objective.success, bool(self._ask([names])[0])
        return fooled if len(names) > self.allowed else self.objective.success is not earlier

    def _ask(self, tries: list[Ints]) -> Mask:
        self.tried_alone[[names[0] for names in tries if len(names) == 1]] = True
        longest = max(map(len, tries))
        edits = self._space.corner_edits([np.resize(names, longest) for names in tries])  # repeats fill the short ones
        return self.objective(disguised(edits, self.objective.image, self._space, self._reach, self._run)) > 0
