"""Rates and paired comparisons. The unit is always the image: its seeds and settings are not independent trials."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean, median
from typing import Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from onepix_core.search.threat import MAX_PIXELS, Threat
from onepix_core.studies.rates import Rate
from onepix_core.studies.study import Row, Study


class Scored(Protocol):
    """One attack's result: a study's Row, or the Score that a lab keeps of one."""

    @property
    def image(self) -> str: ...
    @property
    def success(self) -> bool: ...
    @property
    def margin(self) -> float: ...


T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
S = TypeVar("S", bound=Scored)
Measure = Literal["fooled", "fitness", "pixels"]
Cost = Literal["queries", "seconds", "pixels"]
LEVEL = 0.05
TIED_WITHIN = 1e-3
PERMUTATIONS = 2000


def final_fitness(attack: Scored) -> float:
    """From 0 to 1, which is success. A search stops there, so going further is no merit."""
    return math.exp(min(attack.margin, 0))


MEASURES: dict[Measure, Callable[[Scored], float]] = {"fooled": lambda each: each.success, "fitness": final_fitness}


def grouped(rows: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def by_image(rows: Iterable[S], value: Callable[[S], float]) -> dict[str, float]:
    return {image: fmean(map(value, group)) for image, group in grouped(rows, lambda row: row.image).items()}


def rate_of(rows: Iterable[S], value: Callable[[S], float]) -> Rate:
    """Each image counts once, with the mean of its rows' values."""
    shares = by_image(rows, value)
    return Rate(math.fsum(shares.values()), len(shares))


def success_rate(rows: Iterable[Scored]) -> Rate:
    return rate_of(rows, MEASURES["fooled"])


def fewest_by_image(rows: Iterable[Row]) -> list[Row]:
    """For each image, the attack that needed the fewest edits."""
    return [min(own, key=lambda row: row.needed or math.inf) for own in grouped(rows, lambda row: row.image).values()]


def rates_by_class(study: Study, rows: list[Row]) -> list[tuple[str, Rate]]:
    """The weakest class first."""
    groups = grouped(rows, lambda row: study.clean[row.image, row.model].label)
    return sorted(((label, success_rate(group)) for label, group in groups.items()), key=lambda pair: -pair[1].share)


def success_curve(rows: Sequence[Row], cost: Cost) -> list[tuple[float, Rate]]:
    """The rate that each limit on one attack's queries, seconds or pixels would have given."""
    images = len({row.image for row in rows})
    costs = [{"queries": row.tries, "seconds": row.seconds, "pixels": row.needed or 1}[cost] for row in rows]
    wins = sorted(spent for spent, row in zip(costs, rows, strict=True) if row.success)
    least = 1 if cost == "pixels" else min(costs)
    steps = {least: 0} | {spent: hits for hits, spent in enumerate(wins, 1)} | {max(costs): len(wins)}
    return [(spent, Rate(hits * images / len(rows), images)) for spent, hits in steps.items()]


def cost_of_half(rows: Sequence[Row], cost: Cost) -> float | None:
    """The least limit on one attack that fools half of the images, if any does."""
    return next((spent for spent, rate in success_curve(rows, cost) if rate.share >= 0.5), None)


def relative_confidence(rows: Sequence[Row]) -> tuple[float, float]:
    """The mean and the median of the true class's confidence over the best wrong one's, after the attack."""
    ratios = [math.exp(min(-row.margin, 100)) for row in rows]
    return fmean(ratios), median(ratios)


class MarginTrend(NamedTuple):
    attacks: int
    smaller: float
    larger: float
    """The mean value, by default the share fooled, on each model's images with the smaller and the larger margins."""
    p: float
    """From shuffling whole images."""


def margin_trend(study: Study, rows: Sequence[Row], value: Callable[[Row], float] = MEASURES["fooled"]) -> MarginTrend:
    """Margins are ranked within each model, as logits differ in scale. All must have attacked the same images."""
    models = {name: by_image(group, value) for name, group in grouped(rows, lambda r: r.model).items()}
    images = list(dict.fromkeys(row.image for row in rows))
    shares = np.array([[each[image] for image in images] for each in models.values()])
    leads = np.array([[study.clean[image, model].lead for image in images] for model in models])
    ranks = leads.argsort().argsort() - (len(images) - 1) / 2
    rng = np.random.default_rng(0)
    shuffled = [(ranks * shares[:, rng.permutation(len(images))]).sum() for _ in range(PERMUTATIONS)]
    as_strong = int((np.abs(shuffled) >= abs((ranks * shares).sum()) - 1e-9).sum())
    p = (as_strong + 1) / (PERMUTATIONS + 1)
    return MarginTrend(len(rows), shares[ranks < 0].mean(), shares[ranks > 0].mean(), p)


class Trainings(NamedTuple):
    """How often each of two networks was trained, and the standard deviation between seeds, if any were repeated."""

    first: int
    second: int
    spread: float | None


@dataclass(frozen=True)
class Comparison:
    """Two groups of attacks, by their ids, on the images that they share."""

    first: str
    second: str
    measure: Measure
    threat: Threat | None
    images: int
    means: tuple[float, float]
    ahead: int
    """Images on which the attack did better in `first` than in `second`."""
    behind: int
    p: float
    """Of the exact two-sided sign test, which for images fooled is McNemar's."""
    trainings: Trainings | None = None

    @property
    def sign(self) -> int:
        """1 if `first` is clearly ahead, -1 if it is clearly behind, and 0 for no clear difference."""
        return 0 if self.p >= LEVEL else 1 if self.ahead > self.behind else -1


def compare(
    groups: Mapping[str, Iterable[Scored]],
    first: str,
    second: str,
    measure: Measure = "fooled",
    threat: Threat | None = None,
) -> Comparison:
    values = {name: by_image(groups[name], MEASURES[measure]) for name in (first, second)}
    return _paired(values, first, second, measure, threat)


def compare_pixels(groups: Mapping[str, Iterable[Row]], first: str, second: str) -> Comparison:
    """The attack is ahead where it needs fewer pixels. One that failed needs more than any that succeeded."""
    values = {name: by_image(groups[name], lambda row: -(row.needed or MAX_PIXELS + 1)) for name in (first, second)}
    return _paired(values, first, second, "pixels", None)


def _paired(
    values: Mapping[str, Mapping[str, float]], first: str, second: str, measure: Measure, threat: Threat | None
) -> Comparison:
    from scipy.special import bdtr  # the binomial distribution; imported late, as the first paint compares nothing

    ours, theirs = values[first], values[second]
    a, b = np.array([(ours[image], theirs[image]) for image in ours if image in theirs]).reshape(-1, 2).T
    ahead, behind = int((a - b > TIED_WITHIN).sum()), int((b - a > TIED_WITHIN).sum())
    p = min(1.0, 2 * float(bdtr(min(ahead, behind), ahead + behind, 0.5)))
    means = (float(a.mean()), float(b.mean())) if len(a) else (0, 0)
    return Comparison(first, second, measure, threat, len(a), means, ahead, behind, p)


def ranking(groups: Mapping[str, Sequence[Scored]]) -> tuple[list[str], list[Comparison]]:
    """The groups from most images fooled to fewest, and every pair of them in that order."""
    order = sorted(groups, key=lambda name: -success_rate(groups[name]).share)
    return order, holm_corrected([compare(groups, *pair) for pair in combinations(order, 2)])


def holm_corrected(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Holm's correction, since among many comparisons some would look clear by luck."""
    adjusted, floor = list(comparisons), 0.0
    for rank, index in enumerate(sorted(range(len(adjusted)), key=lambda index: adjusted[index].p)):
        floor = max(floor, min(1.0, (len(adjusted) - rank) * adjusted[index].p))
        adjusted[index] = replace(adjusted[index], p=floor)
    return adjusted
