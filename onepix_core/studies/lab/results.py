"""A lab's file: the margins of each model's studies, with its accuracy and two averaged maps. It holds no picture."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AliasChoices, BaseModel, FailFast, Field, FiniteFloat, model_validator

from onepix_core.files import parse_json, read_json
from onepix_core.models.spec import DefenceSpec
from onepix_core.search.stored_arrays import HeatMap
from onepix_core.search.threat import Threat
from onepix_core.studies.lab.attackers import THOROUGH
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import grouped, success_rate
from onepix_core.studies.study import Study
from onepix_core.studies.version_1 import Id, StoredThreat, defence_of

RESULTS_FILE = "lab.json"
SMALLEST_MARGIN = 1e-3
Problem = Literal["not-learned", "diverged", "no-weights"]


class Score(NamedTuple):
    """The part of a study's row that a lab keeps, and that the statistics need."""

    image: str
    success: bool
    margin: float


class _ByAttacker(BaseModel, frozen=True):
    attacker: Annotated[str, Id]
    threat: Annotated[StoredThreat, Field(validation_alias=AliasChoices("threat", "edits"))]


class StudyMargins(_ByAttacker, frozen=True):
    """One attacker's study of one model, cut down to a margin an image. Above 0 is fooled."""

    budget: int
    margins: Annotated[list[FiniteFloat], FailFast()]

    @classmethod
    def of(cls, study: Study) -> Self:
        (attacker,), (threat,), rows = study.plan.optimizers, study.plan.threats, study.in_order()
        margins = [round(max(row.margin, SMALLEST_MARGIN) if row.success else row.margin, 3) for row in rows]
        return cls(attacker=attacker, threat=threat, budget=study.plan.budget, margins=margins)


class Replay(_ByAttacker, frozen=True):
    """Attacks that fooled the plain model, shown unchanged to a defended one."""

    fooled: Rate
    """Of the images that both models get right."""
    flagged: Rate | None = None
    """Of the attacks that fooled the plain model."""


class Entry(BaseModel, frozen=True):
    """One training run of a variant, or one defended model."""

    name: str
    seed: int | None = None
    defence: DefenceSpec | None = None
    accuracy: Rate
    false_alarms: Rate | None = None
    images: list[int] = []
    """The test images that were attacked: the first that it gets right."""
    studies: Annotated[list[StudyMargins], FailFast()] = []
    replays: list[Replay] = []
    landings: HeatMap | None = None
    """Where the edits of the attack with squares ended up."""
    attention: HeatMap | None = None
    """The mean of guided backpropagation, for networks with ReLU."""
    problem: Annotated[Problem | None, Id] = None
    """Why it was not attacked."""

    def scores(self, threat: Threat, attackers: Collection[str] = ()) -> list[Score]:
        """For each image, the best of the named attackers; by default, of those that every model meets."""
        attackers = attackers or {study.attacker for study in self.studies}.difference(THOROUGH)
        chosen = (study.margins for study in self.studies if study.threat == threat and study.attacker in attackers)
        best = zip(self.images, map(max, zip(*chosen, strict=True)), strict=False)
        return [Score(str(image), margin > 0, margin) for image, margin in best]

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        if not isinstance(stored, dict) or "outcomes" not in stored:
            return stored
        defence = defence_of(stored.get("name"), stored.get("description"))
        return stored | {"studies": stored["outcomes"], "defence": defence}


@dataclass(frozen=True)
class LabModel:
    """One model of a lab. Its rates are means over its training runs."""

    name: str
    runs: list[Entry]

    @property
    def attacked(self) -> list[Entry]:
        return [run for run in self.runs if run.studies]

    @property
    def accuracy(self) -> Rate:
        return _mean_rate([run.accuracy for run in self.attacked or self.runs])

    def scores(self, threat: Threat) -> list[Score]:
        return [score for run in self.runs for score in run.scores(threat)]

    def fooled(self, threat: Threat, attackers: Collection[str] = ()) -> Rate:
        return _mean_rate([success_rate(scores) for run in self.runs if (scores := run.scores(threat, attackers))])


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
    version: Literal[2] = 2
    setup: Setup
    commonest: float
    """The accuracy of always giving the commonest answer."""
    entries: list[Entry] = []

    @property
    def models(self) -> list[LabModel]:
        return [LabModel(*runs) for runs in grouped(self.entries, lambda entry: entry.name).items()]

    @property
    def attacked(self) -> list[LabModel]:
        return [model for model in self.models if model.attacked]

    @property
    def threats(self) -> list[Threat]:
        return list(dict.fromkeys(study.threat for entry in self.entries for study in entry.studies))

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        return parse_json(cls, text, "This file", "a lab’s results")

    @classmethod
    def read(cls, folder: Path) -> Self:
        return read_json(cls, folder / RESULTS_FILE, "a lab’s results")

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        """It also held the claims in words, which follow from the entries."""
        return stored | {"version": 2} if isinstance(stored, dict) and stored.get("version") == 1 else stored


def model_folder(lab_folder: Path, variant: str, seed: int) -> Path:
    return lab_folder / "models" / f"{variant}-seed{seed}"


def _mean_rate(rates: list[Rate]) -> Rate:
    """Training runs share their images, so more runs do not add to the total."""
    total = min((rate.total for rate in rates), default=0)
    return Rate(round(fmean([rate.share for rate in rates] or [0]) * total, 6), total)
