"""The first three claims of the few-pixel study (habr.com/ru/articles/932934), judged on a study's own rows."""

from dataclasses import dataclass
from itertools import product

from onepix_core.reporting.names import STUDY_PRESET, model_title, optimizer_title
from onepix_core.studies.statistics import (
    LEVEL,
    MEASURES,
    Comparison,
    by_clean_margin,
    chance,
    compare,
    corrected,
    fair_rows,
    grouped,
)
from onepix_core.studies.study import Study

HOLDS, FAILS, UNTESTED = "Holds here", "Does not hold here", "Could not be tested"
UNCLEAR = "Not shown here: no clear difference"
CALLED_ROBUST = ("resnet18", "resnet50", "resnet152", "vit-b16")
CALLED_WEAKER = ("alexnet", "inception-v3", "efficientnet-b0", "efficientnet-b7")


@dataclass(frozen=True)
class Claim:
    text: str
    verdict: str
    evidence: list[str]


def genetic_algorithm_wins(study: Study, *, study_settings: bool) -> Claim:
    how = "at the study’s settings" if study_settings else "at onepix’s defaults"
    text = f"The genetic algorithm beats differential evolution and the particle swarm, {how}."
    names = [name + STUDY_PRESET * study_settings for name in ("ga", "de", "pso")]
    settings = grouped(fair_rows(study), lambda row: row.threat)
    if not settings or not study.plan.optimizers.keys() >= set(names):
        return Claim(text, UNTESTED, ["This study did not run all three."])
    ours, *rivals = map(optimizer_title, names)
    cases = list(product(settings, rivals, MEASURES))
    comparisons = corrected(
        [
            compare(grouped(settings[setting], lambda row: optimizer_title(row.optimizer)), ours, rival, measure)
            for setting, rival, measure in cases
        ]
    )
    evidence = [
        f"{setting}, by {measure}: {comparison.in_words('beats')}"
        for (setting, _, measure), comparison in zip(cases, comparisons, strict=True)
    ]
    return Claim(text, _verdict(comparisons), evidence)


def resnet_and_vit_are_most_robust(study: Study) -> Claim:
    """By images fooled alone: a model's confidences depend on how it was trained, and so does its fitness."""
    text = "ResNet and ViT are the most robust, AlexNet and Inception the least."
    groups = grouped(fair_rows(study), lambda row: model_title(row.model))
    pairs = product(map(model_title, CALLED_WEAKER), map(model_title, CALLED_ROBUST))
    comparisons = corrected([compare(groups, *pair) for pair in pairs if groups.keys() >= set(pair)])
    evidence = [comparison.in_words("is fooled more often than") for comparison in comparisons]
    if absent := [
        title for title in map(model_title, ("alexnet", "resnet152", "efficientnet-b7")) if title not in groups
    ]:
        evidence.append(f"Could not be tested, as they are not in this run: the study’s {', '.join(absent)}.")
    return Claim(text, _verdict(comparisons) if comparisons else UNTESTED, evidence)


def easy_images_have_small_margins(study: Study) -> Claim:
    text = "Images that are easy to fool have small clean margins."
    rows = fair_rows(study)
    if len({row.image for row in rows}) < 2:
        return Claim(text, UNTESTED, ["It needs at least two images."])
    smaller, larger, p = by_clean_margin(study, rows)
    evidence = (
        f"Of {len(rows):,} attacks, {smaller:.0%} succeed on the half of the images with the smaller margins, "
        f"and {larger:.0%} on the other half ({chance(p)}, by shuffling the images)."
    )
    return Claim(text, UNCLEAR if p >= LEVEL else HOLDS if smaller > larger else FAILS, [evidence])


def _verdict(comparisons: list[Comparison]) -> str:
    """A claim holds if each of its pairs is clearly as claimed somewhere, and nowhere clearly the other way."""
    if any(comparison.sign < 0 for comparison in comparisons):
        return FAILS
    pairs = {(comparison.first, comparison.second) for comparison in comparisons}
    shown = {(comparison.first, comparison.second) for comparison in comparisons if comparison.sign}
    return HOLDS if shown == pairs else "Holds in part" if shown else UNCLEAR
