"""A lab's results as the lines of a table, the same on the page and on the command line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from onepix_core.defences.table import DEFENCES
from onepix_core.models.variants import VARIANTS
from onepix_core.search.threat import Threat
from onepix_core.studies.lab.results import Entry, Lab, fooled, mean_rate
from onepix_core.studies.lab.trials import PIXEL, THOROUGH
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import corrected, grouped, lead_in_words, on_shared_images


def entry_title(name: str) -> str:
    _, plus, defence = name.rpartition("+")
    return (
        DEFENCES[defence].title if plus and defence in DEFENCES else VARIANTS[name].title if name in VARIANTS else name
    )


@dataclass(frozen=True)
class Line:
    """One model, averaged over its training runs."""

    name: str
    runs: list[Entry]

    @property
    def title(self) -> str:
        return entry_title(self.name)

    @property
    def attacked(self) -> list[Entry]:
        return [run for run in self.runs if run.outcomes]

    @property
    def accuracy(self) -> Rate:
        return mean_rate(run.accuracy for run in self.attacked or self.runs)

    @property
    def problem(self) -> str:
        problems = [run.problem for run in self.runs if run.problem]
        some = f"{len(problems)} of {len(self.runs)} runs left out. " if self.attacked else ""
        return some + problems[0] if problems else ""

    def fooled(self, edits: Threat) -> Rate:
        """By any of the attackers that every model met."""
        return fooled(self.runs, edits, self._usual_attackers)

    def held_by_image(self, edits: Threat) -> dict[int, float]:
        """The share of the runs that attacked an image and were not fooled on it."""
        margins = (pair for run in self.runs for pair in run.margins(edits, self._usual_attackers).items())
        return {
            image: fmean(m <= 0 for _, m in pairs) for image, pairs in grouped(margins, lambda pair: pair[0]).items()
        }

    def fitness(self, edits: Threat) -> float:
        """The mean final fitness, a success counting as 1."""
        margins = (margin for run in self.runs for margin in run.margins(edits, self._usual_attackers).values())
        return fmean(math.exp(min(margin, 0)) for margin in margins)

    @property
    def further_rates(self) -> dict[str, Rate]:
        """Those that only some models have."""
        rates = {"fooled by the exhaustive map or the long de": fooled(self.runs, PIXEL, THOROUGH)}
        for replay in self.runs[0].replays:
            if replay.edits == PIXEL:
                rates[f"fooled by {replay.attacker}’s old one-pixel attacks"] = replay.fooled
                rates[f"flagged of {replay.attacker}’s old one-pixel attacks"] = replay.flagged or Rate(0, 0)
        rates["false alarms"] = self.runs[0].false_alarms or Rate(0, 0)
        return {title: rate for title, rate in rates.items() if rate.total}

    @property
    def _usual_attackers(self) -> set[str]:
        return {outcome.attacker for run in self.runs for outcome in run.outcomes} - set(THOROUGH)


def lines(lab: Lab) -> list[Line]:
    return [Line(*pair) for pair in lab.by_name.items()]


def least_fooled(attacked: Sequence[Line], edits: Threat) -> str:
    """The first model is the plain one. The test covers the choice of images; only the claims allow for seeds too."""
    plain, best = attacked[0], min(attacked, key=lambda line: line.fooled(edits).share)
    ours, others = best.held_by_image(edits), (line for line in attacked if line is not best)
    pairs = [on_shared_images(best.name, other.name, ours, other.held_by_image(edits)) for other in others]
    rates = f"{best.fooled(edits).percent} of images"
    if best is not plain:
        rates += f" ({plain.title}: {plain.fooled(edits).percent})"
    pairs = corrected(pairs)
    trained_here = best.runs[0].seed is not None
    caveat = ", for these trainings" if trained_here and any(pair.sign for pair in pairs) else ""
    return f"With {edits}, “{best.title}” is fooled least: {rates}{lead_in_words(best.name, pairs)}{caveat}"
