"""A lab's results, which are also its file. They hold numbers and averaged maps, and no picture."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, FiniteFloat

from onepix_core.files import parse_json, read_json
from onepix_core.search.stored_arrays import HeatMap
from onepix_core.search.threat import Threat
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import grouped

RESULTS_FILE = "lab.json"
LEARNED_BY = 0.25
"""A model has learned if it avoids this share of the mistakes of always giving the commonest answer."""


class Outcome(BaseModel, frozen=True):
    """One attacker's result on each of a model's images."""

    attacker: str
    edits: Threat
    budget: int
    margins: list[FiniteFloat]
    """The logarithm of the final fitness; above 0 is fooled."""


class Replay(BaseModel, frozen=True):
    """Attacks that fooled the plain model, shown unchanged to a defended one."""

    attacker: str
    edits: Threat
    fooled: Rate
    """Of the images that both models get right."""
    flagged: Rate | None = None
    """Of the attacks that fooled the plain model."""


class Entry(BaseModel, frozen=True):
    """One trained or defended model."""

    name: str
    seed: int | None = None
    description: str = ""
    accuracy: Rate
    false_alarms: Rate | None = None
    images: list[int] = []
    """The test images that were attacked: the first that it gets right."""
    outcomes: list[Outcome] = []
    replays: list[Replay] = []
    landings: HeatMap | None = None
    """Where the edits of the attack with squares ended up."""
    attention: HeatMap | None = None
    """The mean of guided backpropagation, for networks with ReLU."""
    problem: str = ""
    """Why it was not attacked."""

    def margins(self, edits: Threat, attackers: Iterable[str] | None = None) -> dict[int, float]:
        """By image, the best of all attackers with these edits, or of those named."""
        chosen = [o for o in self.outcomes if o.edits == edits and (attackers is None or o.attacker in attackers)]
        columns = zip(*(outcome.margins for outcome in chosen), strict=True)
        return dict(zip(self.images, map(max, columns), strict=False))


class Finding(BaseModel, frozen=True):
    """One of the study's claims, judged by two measures."""

    text: str
    verdicts: dict[str, str]
    evidence: list[str]

    @property
    def in_words(self) -> str:
        return ". ".join(f"By {measure}: {verdict.lower()}" for measure, verdict in self.verdicts.items())


class Setup(BaseModel, frozen=True):
    """What all entries of one lab share."""

    kind: Literal["variants", "defences"]
    data: str
    attribute: str | None
    input_size: int
    epochs: int | None = None
    images: int
    budget: int
    digest: str
    """Of the test images and, for defences, of the models' answers."""


class Lab(BaseModel, frozen=True):
    format: Literal["onepix-lab"] = "onepix-lab"
    version: Literal[1] = 1
    setup: Setup
    commonest: float
    """The accuracy of always giving the commonest answer."""
    entries: list[Entry] = []
    claims: list[Finding] = []

    @property
    def by_name(self) -> dict[str, list[Entry]]:
        """Each model's training runs."""
        return grouped(self.entries, lambda entry: entry.name)

    @property
    def edits(self) -> list[Threat]:
        return list(dict.fromkeys(outcome.edits for entry in self.entries for outcome in entry.outcomes))

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        return parse_json(cls, text, "This file", "a lab’s results")

    @classmethod
    def read(cls, folder: Path) -> Self:
        return read_json(cls, folder / RESULTS_FILE, "a lab’s results")


def model_folder(lab_folder: Path, variant: str, seed: int) -> Path:
    return lab_folder / "models" / f"{variant}-seed{seed}"


def mean_rate(rates: Iterable[Rate]) -> Rate:
    """Over training runs, which share their images and so add no trials."""
    rates = list(rates)
    total = min((rate.total for rate in rates), default=0)
    return Rate(round(sum(rate.share for rate in rates) / max(1, len(rates)) * total, 6), total)


def fooled(entries: Iterable[Entry], edits: Threat, attackers: Iterable[str] | None = None) -> Rate:
    runs = (entry.margins(edits, attackers).values() for entry in entries)
    return mean_rate(Rate(sum(margin > 0 for margin in margins), len(margins)) for margins in runs if margins)
