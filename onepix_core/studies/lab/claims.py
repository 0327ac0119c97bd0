"""Claims 4 to 8 of the few-pixel study, judged on a lab's variants.

A difference counts only if it is clear across images and, where seeds were repeated, also larger than what
training the same network again would change.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, product
from statistics import fmean, pvariance

from scipy.special import stdtr

from onepix_core.models.variants import VARIANTS
from onepix_core.search.threat import ONE_PIXEL, Threat
from onepix_core.studies.claims import Claim, verdict
from onepix_core.studies.lab.attackers import SQUARES
from onepix_core.studies.lab.results import Entry, Lab, Score
from onepix_core.studies.statistics import MEASURES, Comparison, Measure, Trainings, compare, holm_corrected

CLAIMS = {
    "pretraining": (("alexnet-pretrained", "resnet18-pretrained"), 1),
    "noise": (("alexnet-noise",), -1),
    "silu": (("alexnet-silu", "resnet18-silu"), -1),
    "dropout": (("alexnet-dropout",), -1),
    "depth": (("resnet101",), -1),
}
"""Each claim's variants, and whether attacks should do better (1) or worse (-1) on them than on the plain network."""
THREATS = (ONE_PIXEL, SQUARES)


def judge_claims(lab: Lab) -> list[Claim]:
    if lab.setup.kind != "variants":
        return []
    runs = {model.name: model.attacked for model in lab.attacked}
    problems = {entry.name: entry.problem for entry in lab.entries}
    spreads = {case: _seed_spread(runs.values(), *case) for case in product(THREATS, MEASURES)}
    claims = []
    for claim, (names, direction) in CLAIMS.items():
        tested = [name for name in names if runs.keys() >= {name, VARIANTS[name].family}]
        absent = [VARIANTS[name].family if name in runs else name for name in names if name not in tested]
        found = {
            measure: holm_corrected(
                [
                    _compare(runs, name, threat, measure, *spreads[threat, measure])
                    for name in tested
                    for threat in THREATS
                ]
            )
            for measure in MEASURES
        }
        claims.append(
            Claim(
                claim,
                {measure: verdict(comparisons, direction) for measure, comparisons in found.items()},
                [*chain(*found.values())],
                absent={name: problems.get(name) for name in absent},
            )
        )
    return claims


def _on_shared_images(runs: Sequence[Entry], threat: Threat) -> list[list[Score]]:
    """Each run's scores on the images that all of them attacked."""
    shared = set.intersection(*(set(map(str, run.images)) for run in runs))
    return [[score for score in run.scores(threat) if score.image in shared] for run in runs]


def _compare(
    runs: dict[str, list[Entry]], name: str, threat: Threat, measure: Measure, spread: float, freedom: int
) -> Comparison:
    """A variant against its plain network. The p value is the worse of the sign test's and a t-test's over seeds."""
    plain = VARIANTS[name].family
    scores, ours, theirs = _on_shared_images(runs[name] + runs[plain], threat), len(runs[name]), len(runs[plain])
    found = compare({name: chain(*scores[:ours]), plain: chain(*scores[ours:])}, name, plain, measure, threat)
    gap, error = found.means[0] - found.means[1], spread * math.sqrt(1 / ours + 1 / theirs)
    by_images = found.p if gap * (found.ahead - found.behind) > 0 else 1  # the mean and the majority must agree
    by_seeds = 2 * float(stdtr(freedom, -abs(gap) / error)) if error else 0.0
    return replace(found, p=max(by_images, by_seeds), trainings=Trainings(ours, theirs, spread if freedom else None))


def _seed_spread(variants: Iterable[list[Entry]], threat: Threat, measure: Measure) -> tuple[float, int]:
    """The standard deviation between runs of one variant, pooled over variants, and its degrees of freedom."""
    repeated = (_on_shared_images(runs, threat) for runs in variants if len(runs) > 1)
    means = [[fmean(map(MEASURES[measure], run)) for run in runs] for runs in repeated if runs[0]]
    freedom = sum(len(each) - 1 for each in means)
    return math.sqrt(sum(pvariance(each) * len(each) for each in means) / max(1, freedom)), freedom
