"""An optimizer as a field of a stored record. One of a user's own is stored too, though its code cannot be."""

from typing import Annotated, Any, NoReturn

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer, SerializationInfo

from onepix_core.errors import OnepixError
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.search.objective import Objective


class OwnClass(BaseModel, frozen=True):
    name: str = ""
    title: str = Optimizer.title
    white_box: bool = False


class RecordedOptimizer(Optimizer):
    """What a file says of a user's own optimizer: its settings, and what its class said of itself."""

    model_config = ConfigDict(extra="allow")
    own: OwnClass = OwnClass()

    @property
    def title(self) -> str:  # type: ignore[override]
        return self.own.title

    @property
    def white_box(self) -> bool:  # type: ignore[override]
        return self.own.white_box

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        raise OnepixError(f"'{self.name}' is not one of onepix's optimizers; pass an instance of its class to run it.")


def _read(stored: object) -> object:
    if not isinstance(stored, dict):
        return stored
    name = str(stored.get("name"))
    return make_optimizer(name, stored) if name in OPTIMIZERS and "own" not in stored else RecordedOptimizer(**stored)


def _write(optimizer: Optimizer, info: SerializationInfo) -> dict[str, Any]:
    kind, settings = type(optimizer), optimizer.model_dump(mode=info.mode)
    if kind in (OPTIMIZERS.get(optimizer.name), RecordedOptimizer):
        return settings
    return settings | {"own": OwnClass(name=kind.__name__, title=kind.title, white_box=kind.white_box).model_dump()}


StoredOptimizer = Annotated[Optimizer, BeforeValidator(_read), PlainSerializer(_write)]
