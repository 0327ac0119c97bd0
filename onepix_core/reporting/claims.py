"""The original study's claims in words: what it said, our verdict, and the evidence."""

import math
from collections.abc import Iterator

from onepix_core.models.variants import VARIANTS
from onepix_core.reporting.comparisons import FOOLED_MORE, comparison_in_words, p_value
from onepix_core.reporting.lab.summary import PROBLEMS
from onepix_core.reporting.names import model_title, optimizer_title
from onepix_core.reporting.pixels_needed import FEWER_PIXELS
from onepix_core.reporting.wording import listed
from onepix_core.studies.claims import Claim
from onepix_core.studies.statistics import Comparison, Trainings

_GA_WINS = "The genetic algorithm beats differential evolution and the particle swarm"
STATEMENTS = {
    "ga-wins": f"{_GA_WINS}, at onepix’s defaults.",
    "ga-wins-study": f"{_GA_WINS}, at the study’s settings.",
    "architectures": "ResNet and ViT are the most robust, AlexNet and Inception the least.",
    "margins": "Images that are easy to fool have small clean margins.",
    "margins-pixels": "Images that are easy to fool have small clean margins, and so need fewer pixels.",
    "pretraining": "Pretraining lowers robustness.",
    "noise": "Training on noisy images raises robustness.",
    "silu": "SiLU raises robustness.",
    "dropout": "High dropout raises robustness, a little.",
    "depth": "Depth raises robustness.",
}
VERDICTS = {
    "holds": "Holds here",
    "holds-in-part": "Holds in part",
    "fails": "Does not hold here",
    "unclear": "Within chance",
    "untested": "Could not be tested",
}
MEASURES = {"fooled": "images fooled", "fitness": "final fitness", "overall": "overall"}
SLICED = "Below 224 px a pretrained variant starts from its source’s first channels only, which is a weaker test."


def verdicts(claim: Claim) -> dict[str, str]:
    """By the measure's name."""
    once = any(pair.trainings and pair.trainings.spread is None for pair in claim.comparisons)
    return {
        MEASURES[measure]: VERDICTS[found] + (", but from one training each" if once and found != "unclear" else "")
        for measure, found in claim.verdicts.items()
    }


def verdict_in_words(claim: Claim) -> str:
    words = verdicts(claim)
    return words.get("overall") or ". ".join(f"By {measure}: {verdict.lower()}" for measure, verdict in words.items())


def evidence(claim: Claim) -> Iterator[str]:
    if claim.id == "margins":
        trend = claim.trend
        yield (
            "It needs at least two images."
            if trend is None
            else (
                f"Of {trend.attacks:,} attacks, {trend.smaller:.0%} succeed on the half of the images with the smaller "
                f"margins, and {trend.larger:.0%} on the other half ({p_value(trend.p)}, by shuffling the images)."
            )
        )
    elif claim.id == "margins-pixels" and (trend := claim.trend):
        yield (
            f"Over {trend.attacks:,} attacks, the half of the images with the smaller margins takes "
            f"{math.exp(-trend.smaller):,.1f} pixels, and the other half {math.exp(-trend.larger):,.1f} "
            f"(geometric means; {p_value(trend.p)}, by shuffling the images)."
        )
    elif claim.id == "architectures":
        for pair in claim.comparisons:
            yield comparison_in_words(pair, FEWER_PIXELS if pair.measure == "pixels" else FOOLED_MORE, model_title)
        if absent := listed(map(model_title, claim.absent)):
            yield f"Could not be tested, as they are not in this run: the study’s {absent}."
    elif claim.id.startswith("ga-wins"):
        for pair in claim.comparisons:
            yield f"{pair.threat}, by {MEASURES[pair.measure]}: {comparison_in_words(pair, 'beats', optimizer_title)}"
        if not claim.comparisons:
            yield "This study did not run all three."
    else:
        yield from (_against_plain(pair, pair.trainings) for pair in claim.comparisons if pair.trainings)
        for name, problem in claim.absent.items():
            yield f"Not tested on {VARIANTS[name].title}. {PROBLEMS[problem] if problem else 'It is not in this lab.'}"
        if any(VARIANTS[pair.first].starts_from for pair in claim.comparisons):
            yield SLICED


def _against_plain(pair: Comparison, trainings: Trainings) -> str:
    shown = ("{:.1%}" if pair.measure == "fooled" else "{:.3f}").format
    runs = "one training run each"
    if trainings.spread is not None:
        runs = f"{trainings.first} and {trainings.second} runs; a new seed moves it by about {shown(trainings.spread)}"
    found = f"{shown(pair.means[0])} against the plain {shown(pair.means[1])} on {pair.images} images, from {runs}"
    found = found if pair.images else "no image was attacked on both"
    return f"{VARIANTS[pair.first].title}, {pair.threat}, by {MEASURES[pair.measure]}: {found} ({p_value(pair.p)})."
