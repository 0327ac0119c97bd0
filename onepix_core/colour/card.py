"""A colour model's settings, and the versioned card beside its weights."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from onepix_core.colour.schemes import SCHEMES
from onepix_core.errors import OnepixError
from onepix_core.models.car_colour import CARD_FILE
from onepix_core.models.card import read_card
from onepix_core.search.checked_settings import CheckedSettings


class Experiment(CheckedSettings):
    """The settings of one colour model's training. The defaults are the bundled model's."""

    scheme: Literal["rgb8", "lab810", "lab81"] = "lab810"
    output: Literal["softmax", "sigmoid"] = "sigmoid"
    weights: Literal["ones", "a", "b", "c", "d", "e", "f"] = "ones"
    soft: Annotated[float, Field(ge=0, le=200)] = 14
    """The width of the soft labels; 0 for hard ones."""
    as_study: bool = False
    """No synthetic cars, soft labels round a class's centre, and a name head that does not steer the network."""
    input_size: Annotated[int, Field(ge=16, le=64)] = 48
    epochs: Annotated[int, Field(ge=1)] = 45
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="after")
    def _weights_need_sigmoid(self) -> Self:
        if self.output == "softmax" and self.weights != "ones":
            raise OnepixError("Loss weights need --output sigmoid, where each class has a loss of its own.")
        return self

    @property
    def title(self) -> str:
        return f"{SCHEMES[self.scheme].title}, {self.output}"

    @property
    def options(self) -> str:
        values = self.model_dump(exclude={"as_study"}).items()
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in values) + " --as-study" * self.as_study


class ColourCard(BaseModel, frozen=True):
    format: Literal["onepix-colour-model"] = "onepix-colour-model"
    version: Literal[1] = 1
    experiment: Experiment
    names: tuple[str, ...]
    class_counts: tuple[int, ...]
    """The real training cars of each class, which make the "commonest colours" baseline."""
    data: str
    derived_labels: bool
    digest: str
    command: str

    @classmethod
    def read(cls, folder: Path) -> Self:
        return read_card(cls, folder / CARD_FILE, "a colour model's folder")
