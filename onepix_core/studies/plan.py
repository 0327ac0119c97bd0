"""What a study runs: models × edit settings × optimizers × seeds, on each of its images."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from onepix_core.checked_settings import CheckedSettings
from onepix_core.images.fitting import Fit
from onepix_core.optimizers.stored import StoredOptimizer
from onepix_core.search.settings import Budget, Seed
from onepix_core.search.space import EditSetting


class ModelInfo(BaseModel, frozen=True):
    name: str
    fit: Fit
    defence: str = ""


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
    edits: Annotated[tuple[EditSetting, ...], Field(min_length=1)]
    optimizers: Annotated[dict[str, StoredOptimizer], Field(min_length=1)]
    """By the name shown, so that one optimizer can take part with two settings."""
    budget: Budget
    seeds: Annotated[tuple[Seed, ...], Field(min_length=1)] = (0,)
    target: str | int | None = None
    shared_images_only: bool = False
    """Attack only the images that every model gets right."""
    reality_checks: bool = False
    """Also try random pixels, and see whether each success survives saving and resizing."""

    def cells(self, image: str, model: str) -> Iterator[Cell]:
        for edits, optimizer, seed in product(dict.fromkeys(self.edits), self.optimizers, dict.fromkeys(self.seeds)):
            yield Cell(image, model, optimizer, edits.pixels, edits.size, seed)

    def difference(self, other: "Plan") -> str | None:
        """The name of the first setting that differs."""
        ours, theirs = self.model_dump(mode="json"), other.model_dump(mode="json")
        return next((name for name in ours if ours[name] != theirs[name]), None)
