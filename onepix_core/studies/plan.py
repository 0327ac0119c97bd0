"""What a study runs: models × threats × optimizers × seeds, on each of its images."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import AliasChoices, BaseModel, Field, model_validator

from onepix_core.attacks.settings import Budget, Seed
from onepix_core.errors import OnepixError
from onepix_core.images.resizing import Resize
from onepix_core.models.spec import DefenceSpec
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.stored import StoredOptimizer
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.search.checked_settings import CheckedSettings
from onepix_core.search.threat import Threat
from onepix_core.studies.version_1 import StoredThreat, defence_of

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

STUDY_PRESET = "-study"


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
    pixels: int
    size: int
    seed: int


class Plan(CheckedSettings):
    models: Annotated[tuple[ModelInfo, ...], Field(min_length=1)]
    threats: Annotated[
        tuple[StoredThreat, ...], Field(min_length=1, fail_fast=True, validation_alias=AliasChoices("threats", "edits"))
    ]
    optimizers: Annotated[dict[str, StoredOptimizer], Field(min_length=1)]
    """By an id of the study's own, so that one optimizer can take part with two settings."""
    budget: Budget
    seeds: Annotated[tuple[Seed, ...], Field(min_length=1)] = (0,)
    target: str | int | None = None
    shared_images_only: bool = False
    """Attack only the images that every model gets right."""
    reality_checks: bool = False
    """Also try random pixels, and see whether each success survives saving and resizing."""

    @classmethod
    def of(cls, models: Sequence["Classifier"], **settings: Any) -> Self:
        if len({model.name for model in models}) < len(models):
            raise OnepixError("Two of the models have the same name; give each its own.")
        infos = tuple(ModelInfo(name=model.name, resize=model.resize, defence=model.spec.defence) for model in models)
        return cls(models=infos, **settings)

    @property
    def largest_threat(self) -> Threat:
        return max(self.threats, key=lambda threat: threat.area)

    def model(self, name: str) -> ModelInfo:
        return next(model for model in self.models if model.name == name)

    def cells(self, image: str, model: str) -> Iterator[Cell]:
        for threat, optimizer, seed in product(dict.fromkeys(self.threats), self.optimizers, dict.fromkeys(self.seeds)):
            yield Cell(image, model, optimizer, threat.pixels, threat.size, seed)

    def difference(self, other: "Plan") -> str | None:
        """The name of the first setting that differs."""
        ours, theirs = self.model_dump(mode="json"), other.model_dump(mode="json")
        return next((name for name in ours if ours[name] != theirs[name]), None)
