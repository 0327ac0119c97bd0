"""The settings that, with a model and an image, repeat a run."""

from typing import Annotated

from pydantic import Field, SerializeAsAny, field_validator

from onepix_core.optimizers.base import CheckedSettings, Optimizer
from onepix_core.optimizers.table import make_optimizer

DEFAULT_OPTIMIZER = "hotspot"
DEFAULT_BUDGET = 2000
MAX_PIXELS = 1000
MAX_BUDGET = 10_000_000


class Settings(CheckedSettings):
    optimizer: SerializeAsAny[Optimizer]
    pixels: Annotated[int, Field(ge=1, le=MAX_PIXELS)]
    size: Annotated[int, Field(ge=1)]
    budget: Annotated[int, Field(ge=1, le=MAX_BUDGET)]
    seed: Annotated[int, Field(ge=0)]
    time_limit: Annotated[float, Field(gt=0)] | None = None
    fewest: bool = False

    @field_validator("optimizer", mode="before")
    @classmethod
    def _by_name(cls, value: object) -> object:
        return make_optimizer(str(value.get("name")), value) if isinstance(value, dict) else value
