"""The settings that, with a model and an image, repeat a run."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt, SerializeAsAny

from onepix_core.checked_settings import CheckedSettings
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.search.space import EditCount

DEFAULT_OPTIMIZER = "hotspot"
DEFAULT_BUDGET = 2000
MAX_BUDGET = 10_000_000


def _by_name(value: object) -> object:
    return make_optimizer(str(value.get("name")), value) if isinstance(value, dict) else value


NamedOptimizer = Annotated[SerializeAsAny[Optimizer], BeforeValidator(_by_name)]
Budget = Annotated[int, Field(ge=1, le=MAX_BUDGET)]
Seed = Annotated[int, Field(ge=0)]


class Settings(CheckedSettings):
    optimizer: NamedOptimizer
    pixels: EditCount
    size: PositiveInt
    budget: Budget
    seed: Seed
    time_limit: Annotated[float, Field(gt=0)] | None = None
    fewest: bool = False
