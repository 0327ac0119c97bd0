"""What a study runs: models × threats × optimizers × seeds, on each of its images."""

from collections.abc import Iterator, Sequence
from itertools import product
from operator import not_
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import AliasChoices, BaseModel, Field, PositiveInt, model_validator

from onepix_core.attacks.settings import Budget, Seed
from onepix_core.errors import OnepixError
from onepix_core.images.resizing import Resize
from onepix_core.models.answers import Gives
from onepix_core.models.spec import DefenceSpec
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.stored import StoredOptimizer
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.search.checked_settings import CheckedSettings
from onepix_core.search.threat import Threat
from onepix_core.studies.fewest import PixelsSetting, StudyThreat, pixels_of
from onepix_core.studies.version_1 import defence_of

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

STUDY_PRESET = "-study"
IF_SET = Field(exclude_if=not_)
"""Marks a field that is stored only where it says something."""


def contestants() -> dict[str, Optimizer]:
    """Every optimizer at its defaults, then those that the study ran, at its settings."""
    presets = (name for name, kind in OPTIMIZERS.items() if kind.study_preset)
    return {name: make_optimizer(name) for name in OPTIMIZERS} | {
        name + STUDY_PRESET: make_optimizer(name, preset="study") for name in presets
    }


class ModelInfo(BaseModel, frozen=True):
    name: str
    resize: Resize
    defence: DefenceSpec | None = None
    gives: Annotated[Gives | None, IF_SET] = None
    """The most that an attacker can read from it. None before version 3."""

    @property
    def censored(self) -> bool:
        return self.defence is not None and self.defence.threshold is not None

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        """It called the resizing `fit`, and described a defence in a sentence."""
        if not isinstance(stored, dict) or "fit" not in stored:
            return stored
        return stored | {"resize": stored["fit"], "defence": defence_of(stored.get("name"), stored.get("defence"))}


class Cell(NamedTuple):
    """One attack of a study."""

    image: str
    model: str
    optimizer: str
    pixels: PixelsSetting
    size: int
    seed: int


class Search(BaseModel, frozen=True):
    """An optimizer that attacks one model under one setting of pixels, and its budget there."""

    model: str
    pixels: PixelsSetting
    optimizer: str
    budget: Budget
    size: Annotated[PositiveInt | None, IF_SET] = None
    """The side of its edits, where that was chosen for the model. Otherwise it runs at each size of the plan."""


class Plan(CheckedSettings):
    models: Annotated[tuple[ModelInfo, ...], Field(min_length=1)]
    threats: Annotated[
        tuple[StudyThreat, ...], Field(min_length=1, fail_fast=True, validation_alias=AliasChoices("threats", "edits"))
    ]
    optimizers: Annotated[dict[str, StoredOptimizer], Field(min_length=1)]
    """By an id of the study's own, so that one optimizer can take part with two settings."""
    budget: Budget
    """The most tries of any attack."""
    seeds: Annotated[tuple[Seed, ...], Field(min_length=1)] = (0,)
    target: str | int | None = None
    shared_images_only: bool = False
    """Attack only the images that every model gets right."""
    reality_checks: bool = False
    """Also try random pixels, and see whether each success survives saving and resizing."""
    searches: Annotated[tuple[Search, ...], Field(fail_fast=True), IF_SET] = ()
    """What runs, where that was chosen for each model. With none, every optimizer runs everywhere with `budget`."""
    robust: Annotated[bool, IF_SET] = False
    """Attack the photos at their own size, with dots that must survive being uploaded."""

    @classmethod
    def of(cls, models: Sequence["Classifier"], **settings: Any) -> Self:
        if len({model.name for model in models}) < len(models):
            raise OnepixError("Two of the models have the same name; give each its own.")
        infos = [ModelInfo(name=m.name, resize=m.resize, defence=m.spec.defence, gives=m.gives) for m in models]
        return cls(models=tuple(infos), **settings)

    @property
    def largest_threat(self) -> Threat:
        return max(self.threats, key=lambda threat: threat.area)

    def model(self, name: str) -> ModelInfo:
        return next(model for model in self.models if model.name == name)

    def budgets(self, model: str, pixels: PixelsSetting, size: int) -> dict[str, int]:
        """The tries of each optimizer that attacks this model under this setting."""
        if not self.searches:
            return dict.fromkeys(self.optimizers, self.budget)
        fitting = (s for s in self.searches if (s.model, s.pixels, s.size or size) == (model, pixels, size))
        return {search.optimizer: search.budget for search in fitting}

    def budget_of(self, cell: Cell) -> int:
        return self.budgets(cell.model, cell.pixels, cell.size)[cell.optimizer]

    def cells(self, image: str, model: str) -> Iterator[Cell]:
        for threat in dict.fromkeys(self.threats):
            pixels = pixels_of(threat)
            for optimizer, seed in product(self.budgets(model, pixels, threat.size), dict.fromkeys(self.seeds)):
                yield Cell(image, model, optimizer, pixels, threat.size, seed)

    def difference(self, other: "Plan") -> str | None:
        """The name of the first setting that differs."""
        no_setting = {"models": {"__all__": {"gives"}}}
        ours, theirs = (plan.model_dump(mode="json", exclude=no_setting) for plan in (self, other))
        return next((name for name in ("robust", *ours, *theirs) if ours.get(name) != theirs.get(name)), None)
