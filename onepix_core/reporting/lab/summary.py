"""A lab's results in words, the same on the page and on the command line."""

from collections.abc import Sequence

from onepix_core.defences.table import DEFENCES
from onepix_core.models.variants import VARIANTS
from onepix_core.reporting.comparisons import could_be_chance, lead_in_words
from onepix_core.reporting.names import model_title
from onepix_core.search.threat import ONE_PIXEL, Threat
from onepix_core.studies.lab.attackers import EXHAUSTIVE, LONG_DE, MILD, NEIGHBOURS, THOROUGH
from onepix_core.studies.lab.results import LabModel
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import compare, holm_corrected

ATTACKERS = {
    MILD: "hotspot, mild colours",
    NEIGHBOURS: "hotspot, neighbours",
    EXHAUSTIVE: "every pixel in 8 colours",
    LONG_DE: "de, four times the tries",
}
PROBLEMS = {
    "not-learned": "It failed to learn: it is not much better than always giving the commonest answer.",
    "diverged": "It failed to learn. The training diverged; try another seed.",
    "no-weights": "The weights that it starts from could not be downloaded.",
}


def lab_title(name: str) -> str:
    _, plus, defence = name.rpartition("+")
    if plus and defence in DEFENCES:
        return DEFENCES[defence].title
    return VARIANTS[name].title if name in VARIANTS else model_title(name)


def problem_in_words(model: LabModel) -> str:
    problems = [run.problem for run in model.runs if run.problem]
    some = f"{len(problems)} of {len(model.runs)} runs left out. " if model.attacked else ""
    return some + PROBLEMS[problems[0]] if problems else ""


def further_rates(model: LabModel) -> dict[str, Rate]:
    """Those that only some models have, by their titles."""
    rates: dict[str, Rate | None] = {"fooled by the exhaustive map or the long de": model.fooled(ONE_PIXEL, THOROUGH)}
    for replay in model.runs[0].replays:
        if replay.threat == ONE_PIXEL:
            rates[f"fooled by {replay.attacker}’s old one-pixel attacks"] = replay.fooled
            rates[f"flagged of {replay.attacker}’s old one-pixel attacks"] = replay.flagged
    rates["false alarms"] = model.runs[0].false_alarms
    return {title: rate for title, rate in rates.items() if rate and rate.total}


def least_fooled(models: Sequence[LabModel], threat: Threat) -> tuple[str, str]:
    """A headline that sets the best model against the first, which is the plain one, and the tests behind it."""
    rates = {model.name: model.fooled(threat) for model in models}
    ranked = sorted(rates, key=lambda name: rates[name].share)
    best, scores = ranked[0], {model.name: model.scores(threat) for model in models}
    pairs = holm_corrected([compare(scores, name, best) for name in rates if name != best])
    headline = f"With {threat}, “{lab_title(best)}” is fooled on {rates[best].percent} of pictures"
    other = ranked[-1] if best == models[0].name else models[0].name
    if pairs:
        headline += f" and “{lab_title(other)}” on {rates[other].percent}{could_be_chance(pairs, other, best)}"
    tests = lead_in_words(best, pairs, "is fooled less often than", lab_title)
    if pairs and models[0].runs[0].seed is not None:
        tests += " They are about these trainings; only the claims below allow for other seeds."
    return headline, tests
