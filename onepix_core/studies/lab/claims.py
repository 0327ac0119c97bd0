"""Claims 4 to 8 of the few-pixel study (habr.com/ru/articles/932934), judged on a lab's variants.

A difference counts only if it is clear across images and, where seeds were repeated, also larger than what
training the same network again would change.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import stdtr

from onepix_core.arrays import Floats
from onepix_core.models.variants import VARIANTS
from onepix_core.search.threat import Threat
from onepix_core.studies.claims import FAILS, HOLDS, UNTESTED
from onepix_core.studies.lab.results import Entry, Finding
from onepix_core.studies.lab.trials import PIXEL, SQUARES
from onepix_core.studies.statistics import Comparison, chance, corrected, paired

WITHIN_CHANCE, IN_PART = "Within chance", "Holds in part"
ONE_RUN = ", but from one training each"
SLICED = "Below 224 px a pretrained variant starts from its source’s first channels only, which is a weaker test."
CLAIMS = (
    ("Pretraining lowers robustness.", ("alexnet-pretrained", "resnet18-pretrained"), 1),
    ("Training on noisy images raises robustness.", ("alexnet-noise",), -1),
    ("SiLU raises robustness.", ("alexnet-silu", "resnet18-silu"), -1),
    ("High dropout raises robustness, a little.", ("alexnet-dropout",), -1),
    ("Depth raises robustness.", ("resnet101",), -1),
)
"""The claim, its variants, and whether attacks should do better (1) or worse (-1) on them than on the plain one."""
MEASURES: dict[str, Callable[[Floats], Floats]] = {
    "images fooled": lambda margins: (margins > 0) * 1.0,
    "final fitness": lambda margins: np.exp(np.minimum(margins, 0)),  # a search stops at 1
}
Runs = dict[str, list[Entry]]


def judge_claims(entries: Sequence[Entry]) -> list[Finding]:
    runs = {name: [e for e in entries if e.name == name and e.outcomes] for name in VARIANTS}
    problems = {entry.name: entry.problem for entry in entries}
    findings = []
    for text, names, direction in CLAIMS:
        tested = [name for name in names if runs[name] and runs[VARIANTS[name].family]]
        cases = list(product(tested, (PIXEL, SQUARES)))
        verdicts, evidence = {}, []
        for measure in MEASURES:
            found = [_compare(runs, name, edits, measure) for name, edits in cases]
            comparisons = corrected([comparison for comparison, _ in found])
            verdicts[measure] = _verdict([comparison.sign * direction for comparison in comparisons])
            if verdicts[measure] in (HOLDS, FAILS, IN_PART) and all(len(each) < 2 for each in runs.values()):
                verdicts[measure] += ONE_RUN
            evidence += [
                f"{VARIANTS[name].title}, {edits}, by {measure}: {words} ({chance(comparison.p)})."
                for (name, edits), (_, words), comparison in zip(cases, found, comparisons, strict=True)
            ]
        for name in (name for name in names if name not in tested):
            absent = VARIANTS[name].family if runs[name] else name
            evidence.append(f"Not tested on {VARIANTS[absent].title}. {problems.get(absent, 'It is not in this lab.')}")
        evidence += [SLICED for name in tested if VARIANTS[name].starts_from]
        findings.append(Finding(text=text, verdicts=verdicts, evidence=list(dict.fromkeys(evidence))))
    return findings


def _values(entries: Sequence[Entry], edits: Threat, measure: str) -> Floats:
    """(runs, images), on the images that all of them attacked."""
    margins = [entry.margins(edits) for entry in entries]
    shared = sorted(set.intersection(*map(set, margins)))
    return MEASURES[measure](np.array([[run[image] for image in shared] for run in margins]))


def _compare(runs: Runs, name: str, edits: Threat, measure: str) -> tuple[Comparison, str]:
    family = VARIANTS[name].family
    values = _values(runs[name] + runs[family], edits, measure)
    if not values.size:
        return Comparison(name, family, 0, 0, 1), "no image was attacked on both"
    ours, plain = values[: len(runs[name])], values[len(runs[name]) :]
    comparison, gap = paired(name, family, ours.mean(axis=0) - plain.mean(axis=0)), ours.mean() - plain.mean()
    shown = "{:.1%}" if measure == "images fooled" else "{:.3f}"
    words = f"{shown.format(ours.mean())} against the plain {shown.format(plain.mean())} on {ours.shape[1]} images"
    if gap * (comparison.ahead - comparison.behind) <= 0:  # the mean and the majority of images disagree
        comparison = replace(comparison, p=1)
    spread, freedom = _seed_spread(runs, edits, measure)
    if not freedom:
        return comparison, f"{words}, from one training run each"
    error = spread * math.sqrt(1 / len(ours) + 1 / len(plain))
    by_seeds = 2 * float(stdtr(freedom, -abs(gap) / error)) if error else 0.0
    words += f", from {len(ours)} and {len(plain)} runs; a new seed moves it by about {shown.format(spread)}"
    return replace(comparison, p=max(comparison.p, by_seeds)), words


def _seed_spread(runs: Runs, edits: Threat, measure: str) -> tuple[float, int]:
    """The standard deviation between runs of one variant, pooled over variants, and its degrees of freedom."""
    repeated = (_values(entries, edits, measure) for entries in runs.values() if len(entries) > 1)
    means = [values.mean(axis=1) for values in repeated if values.size]
    freedom = sum(len(each) - 1 for each in means)
    return math.sqrt(sum(each.var() * len(each) for each in means) / max(1, freedom)), freedom


def _verdict(signs: Sequence[int]) -> str:
    if not signs:
        return UNTESTED
    if min(signs) < 0:
        return FAILS
    return HOLDS if all(signs) else IN_PART if any(signs) else WITHIN_CHANCE
