"""Rates and paired comparisons. The unit is always the image: its seeds and settings are not independent trials."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean, median
from typing import Literal, TypeVar

import numpy as np

from onepix_core.arrays import Floats
from onepix_core.studies.rates import Rate
from onepix_core.studies.study import Row, Study

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Measure = Literal["images fooled", "final fitness"]
Cost = Literal["queries", "seconds"]
LEVEL = 0.05
TIED_WITHIN = 1e-3
PERMUTATIONS = 2000
MEASURES: dict[Measure, Callable[[Row], float]] = {
    "images fooled": lambda row: row.success,
    "final fitness": lambda row: min(row.margin, 0),  # a search stops at success, so going further is no merit
}


def fair_rows(study: Study) -> list[Row]:
    """The rows of images whose attacks have all finished, so that a study cut short still compares like with like."""
    rows = study.in_order()
    missing = Counter(cell.image for cell in study.cells()) - Counter(row.image for row in rows)
    return [row for row in rows if row.image not in missing]


def grouped(rows: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def by_image(rows: Iterable[Row], value: Callable[[Row], float]) -> dict[str, float]:
    return {image: fmean(map(value, group)) for image, group in grouped(rows, lambda row: row.image).items()}


def success_rate(rows: Iterable[Row]) -> Rate:
    shares = by_image(rows, lambda row: row.success)
    return Rate(math.fsum(shares.values()), len(shares))


def rates_by_class(study: Study, rows: list[Row]) -> list[tuple[str, Rate]]:
    """The weakest class first."""
    groups = grouped(rows, lambda row: study.clean[row.image, row.model].label)
    return sorted(((label, success_rate(group)) for label, group in groups.items()), key=lambda pair: -pair[1].share)


def success_curve(rows: Sequence[Row], cost: Cost) -> list[tuple[float, Rate]]:
    """The rate that each limit on one attack's queries or seconds would have given."""
    images = len({row.image for row in rows})
    costs = [row.tries if cost == "queries" else row.seconds for row in rows]
    wins = sorted(spent for spent, row in zip(costs, rows, strict=True) if row.success)
    steps = {min(costs): 0} | {spent: hits for hits, spent in enumerate(wins, 1)} | {max(costs): len(wins)}
    return [(spent, Rate(hits * images / len(rows), images)) for spent, hits in steps.items()]


def cost_of_half(rows: Sequence[Row], cost: Cost) -> float | None:
    """The least limit on one attack that fools half of the images, if any does."""
    return next((spent for spent, rate in success_curve(rows, cost) if rate.share >= 0.5), None)


def relative_confidence(rows: Sequence[Row]) -> tuple[float, float]:
    """The mean and the median of the true class's confidence over the best wrong one's, after the attack."""
    ratios = [math.exp(min(-row.margin, 100)) for row in rows]
    return fmean(ratios), median(ratios)


def by_clean_margin(study: Study, rows: Sequence[Row]) -> tuple[float, float, float]:
    """The share of attacks that succeed on each model's images with the smaller clean margins, and with the larger.

    Third is the p value of the trend, from shuffling whole images. Margins are ranked within each model, since
    models' logits have different scales. Every model must have attacked the same images, at least two.
    """
    models = {
        name: by_image(group, MEASURES["images fooled"]) for name, group in grouped(rows, lambda r: r.model).items()
    }
    images = list(dict.fromkeys(row.image for row in rows))
    shares = np.array([[each[image] for image in images] for each in models.values()])
    leads = np.array([[study.clean[image, model].lead for image in images] for model in models])
    ranks = leads.argsort().argsort() - (len(images) - 1) / 2
    rng = np.random.default_rng(0)
    shuffled = [(ranks * shares[:, rng.permutation(len(images))]).sum() for _ in range(PERMUTATIONS)]
    as_strong = int((np.abs(shuffled) >= abs((ranks * shares).sum()) - 1e-9).sum())
    return shares[ranks < 0].mean(), shares[ranks > 0].mean(), (as_strong + 1) / (PERMUTATIONS + 1)


def chance(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    ahead: int
    """Images on which the attack did better in `first` than in `second`."""
    behind: int
    p: float
    """Of the exact two-sided sign test, which for images fooled is McNemar's."""

    @property
    def sign(self) -> int:
        """1 if `first` is clearly ahead, -1 if it is clearly behind, and 0 for no clear difference."""
        return 0 if self.p >= LEVEL else 1 if self.ahead > self.behind else -1

    @property
    def evidence(self) -> str:
        return f"{self.ahead:,} to {self.behind:,} on the images where they differ, {chance(self.p)}"

    def in_words(self, lead: str) -> str:
        """`lead` joins the two names when one is ahead, as in "beats"."""
        if not self.sign:
            return f"No clear difference between {self.first} and {self.second} ({self.evidence})."
        if self.sign < 0:
            return Comparison(self.second, self.first, self.behind, self.ahead, self.p).in_words(lead)
        return f"{self.first} {lead} {self.second} ({self.evidence})."


def compare(groups: dict[str, list[Row]], first: str, second: str, measure: Measure = "images fooled") -> Comparison:
    return on_shared_images(first, second, *(by_image(groups[name], MEASURES[measure]) for name in (first, second)))


def on_shared_images(first: str, second: str, ours: Mapping[K, float], theirs: Mapping[K, float]) -> Comparison:
    return paired(first, second, np.array([ours[image] - theirs[image] for image in ours.keys() & theirs.keys()]))


def paired(first: str, second: str, gaps: Floats) -> Comparison:
    ahead, behind = int((gaps > TIED_WITHIN).sum()), int((gaps < -TIED_WITHIN).sum())
    return Comparison(first, second, ahead, behind, _sign_test(ahead, behind))


def _sign_test(ahead: int, behind: int) -> float:
    """Written out because the pages open on saved studies without waiting for SciPy to import."""
    total = ahead + behind
    each_order = math.lgamma(total + 1) - total * math.log(2)
    counts = range(min(ahead, behind) + 1)
    return min(1.0, 2 * sum(math.exp(each_order - math.lgamma(n + 1) - math.lgamma(total - n + 1)) for n in counts))


def ranking(groups: dict[str, list[Row]]) -> tuple[list[str], list[Comparison]]:
    """The groups from most images fooled to fewest, and every pair of them in that order."""
    order = sorted(groups, key=lambda name: -success_rate(groups[name]).share)
    shares = {name: by_image(groups[name], MEASURES["images fooled"]) for name in order}
    return order, corrected([on_shared_images(a, b, shares[a], shares[b]) for a, b in combinations(order, 2)])


def lead_in_words(leader: str, pairs: Sequence[Comparison]) -> str:
    """The end of a sentence that names the group in front."""
    clear = [pair.sign > 0 for pair in pairs if pair.first == leader]
    others = "the other" if len(clear) == 1 else "the others"
    if not any(clear):
        return f", with no clear difference from {others}" if clear else ""
    if all(clear):
        return f", with a clear difference from {'all ' * (len(clear) > 1)}{others}"
    return f", with a clear difference from {sum(clear)} of the {len(clear)} others"


def corrected(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Holm's correction, since among many comparisons some would look clear by luck."""
    adjusted, floor = list(comparisons), 0.0
    for rank, index in enumerate(sorted(range(len(adjusted)), key=lambda index: adjusted[index].p)):
        floor = max(floor, min(1.0, (len(adjusted) - rank) * adjusted[index].p))
        adjusted[index] = replace(adjusted[index], p=floor)
    return adjusted
