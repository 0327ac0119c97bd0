"""The claims of the few-pixel study (habr.com/ru/articles/932934) as ids and numbers. Here are the first three.

studies/lab/claims.py judges the rest, and reporting/claims.py puts them all into words.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Literal

from onepix_core.search.threat import MAX_PIXELS
from onepix_core.studies.fewest import pixels_of
from onepix_core.studies.plan import STUDY_PRESET
from onepix_core.studies.statistics import (
    LEVEL,
    MEASURES,
    Comparison,
    MarginTrend,
    Measure,
    compare,
    compare_pixels,
    cost_of_half,
    grouped,
    holm_corrected,
    margin_trend,
)
from onepix_core.studies.study import Row, Study

Verdict = Literal["holds", "holds-in-part", "fails", "unclear", "untested"]
CALLED_ROBUST = ("resnet18", "resnet50", "resnet152", "vit-b16")
CALLED_WEAKER = ("alexnet", "inception-v3", "efficientnet-b0", "efficientnet-b7")


@dataclass(frozen=True)
class Claim:
    id: str
    verdicts: dict[Measure | Literal["overall"], Verdict]
    comparisons: Sequence[Comparison] = ()
    trend: MarginTrend | None = None
    absent: dict[str, str | None] = field(default_factory=dict)
    """The models that it names but could not be tested on, each with its problem in the lab, if it had one."""


def verdict(comparisons: Sequence[Comparison], direction: int = 1) -> Verdict:
    """A claim holds if each pair, under each threat, is clearly as claimed by some measure, and never the other way.

    `direction` is 1 if it says that attacks do better on each `first`, and -1 if worse.
    """
    if not comparisons:
        return "untested"
    if any(each.sign == -direction for each in comparisons):
        return "fails"
    cases = grouped(comparisons, lambda each: (each.first, each.second, each.threat)).values()
    shown = [any(each.sign for each in case) for case in cases]
    return "holds" if all(shown) else "holds-in-part" if any(shown) else "unclear"


def seeks_fewest(study: Study) -> bool:
    """Such a study is judged by the pixels needed, and any other by the images fooled."""
    return all(pixels_of(threat) == "auto" for threat in study.plan.threats)


def ranking_by_pixels(groups: Mapping[str, Sequence[Row]]) -> tuple[list[str], list[Comparison]]:
    """The groups from the lowest median of pixels needed to the highest, and every pair of them in that order."""
    order = sorted(groups, key=lambda name: cost_of_half(groups[name], "pixels") or math.inf)
    return order, holm_corrected([compare_pixels(groups, *pair) for pair in combinations(order, 2)])


def genetic_algorithm_wins(study: Study, *, study_settings: bool) -> Claim:
    suffix, comparisons = STUDY_PRESET * study_settings, []
    for threat, rows in grouped(study.finished_rows(), lambda row: row.threat).items():
        groups = grouped(rows, lambda row: row.optimizer)
        if all(name + suffix in groups for name in ("ga", "de", "pso")):
            cases = product(("de", "pso"), MEASURES)
            comparisons += [compare(groups, "ga" + suffix, rival + suffix, measure, threat) for rival, measure in cases]
    comparisons = holm_corrected(comparisons)
    return Claim("ga-wins" + suffix, {"overall": verdict(comparisons)}, comparisons)


def resnet_and_vit_are_most_robust(study: Study) -> Claim:
    """Never by fitness: a model's confidences depend on how it was trained, and so does its fitness."""
    groups = grouped(study.finished_rows(), lambda row: row.model)
    pairs = (pair for pair in product(CALLED_WEAKER, CALLED_ROBUST) if groups.keys() >= set(pair))
    test = compare_pixels if seeks_fewest(study) else compare
    comparisons = holm_corrected([test(groups, *pair) for pair in pairs])
    absent = dict.fromkeys(name for name in ("alexnet", "resnet152", "efficientnet-b7") if name not in groups)
    return Claim("architectures", {"overall": verdict(comparisons)}, comparisons, absent=absent)


def easy_images_have_small_margins(study: Study) -> Claim:
    rows = study.finished_rows()
    if len({row.image for row in rows}) < 2:
        return Claim("margins", {"overall": "untested"})
    by_pixels = seeks_fewest(study)
    trend = margin_trend(study, rows, _ease if by_pixels else MEASURES["fooled"])
    found: Verdict = "unclear" if trend.p >= LEVEL else "holds" if trend.smaller > trend.larger else "fails"
    return Claim("margins-pixels" if by_pixels else "margins", {"overall": found}, trend=trend)


def _ease(row: Row) -> float:
    """Minus the logarithm of the pixels needed. A failure counts as the most that a search may use."""
    return -math.log(row.needed or MAX_PIXELS)
