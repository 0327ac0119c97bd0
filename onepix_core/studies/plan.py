"""What a study runs: models × edit settings × optimizers × seeds, on each of its images."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, model_validator

from onepix_core.attacks.settings import Budget, Seed
from onepix_core.defences.table import DEFENCES
from onepix_core.images.resizing import Resize
from onepix_core.models.spec import DefenceSpec
from onepix_core.optimizers.stored import StoredOptimizer
from onepix_core.search.checked_settings import CheckedSettings
from onepix_core.search.threat import Threat


class ModelInfo(BaseModel, frozen=True):
    name: str
    resize: Resize
    defence: DefenceSpec | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        """It called the resizing `fit`, and described a defence in a sentence."""
        if not isinstance(stored, dict) or "fit" not in stored:
            return stored
        defence, name = None, str(stored.get("name")).rpartition("+")[2]
        if words := stored.get("defence"):
            defence = DefenceSpec(name, name in DEFENCES and DEFENCES[name].lone_pixels_only)
            if censor := re.search(r"threshold, (\d+), was set on ([\d,]+) clean images for (\S+)% ", str(words)):
                images, share = int(censor[2].replace(",", "")), round(float(censor[3]) / 100, 8)
                defence = replace(defence, threshold=int(censor[1]), clean_images=images, false_alarms=share)
        return stored | {"resize": stored["fit"], "defence": defence}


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
    edits: Annotated[tuple[Threat, ...], Field(min_length=1)]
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
