"""The settings that, with a model and an image, repeat a run."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from onepix_core.optimizers.stored import StoredOptimizer
from onepix_core.search.checked_settings import CheckedSettings
from onepix_core.search.threat import MAX_PIXELS, EditCount, Threat

DEFAULT_OPTIMIZER = "hotspot"
DEFAULT_BUDGET = 2000
MAX_BUDGET = 10_000_000


Budget = Annotated[int, Field(ge=1, le=MAX_BUDGET)]
Seed = Annotated[int, Field(ge=0)]


class Settings(CheckedSettings):
    optimizer: StoredOptimizer
    pixels: EditCount | Literal["auto"]
    size: PositiveInt
    budget: Budget
    seed: Seed
    time_limit: Annotated[float, Field(gt=0)] | None = None
    fewest: bool = False
    robust: bool = False
    grey: bool = False

    @property
    def threat(self) -> Threat:
        return Threat(MAX_PIXELS if self.pixels == "auto" else self.pixels, self.size, self.robust, self.grey)
