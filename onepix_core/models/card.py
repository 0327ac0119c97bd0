"""The versioned card that sits beside a trained model's weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, Field, PositiveFloat

from onepix_core.errors import OnepixError
from onepix_core.files import read_json
from onepix_core.images.resizing import Resize
from onepix_core.models.spec import ModelSpec
from onepix_core.models.variants import INPUT_SIZES, find_variant

CARD_FILE = "card.json"
WEIGHTS_FILE = "weights.safetensors"
NORMALISATION = ((0.5, 0.5, 0.5), (0.25, 0.25, 0.25))
"""The mean and the std of the networks that onepix trains from scratch."""
AnyCard = TypeVar("AnyCard", bound=BaseModel)


class Card(BaseModel, frozen=True):
    format: Literal["onepix-model"] = "onepix-model"
    version: Literal[1, 2] = 2
    architecture: Annotated[str, AfterValidator(lambda name: find_variant(name) and name)]
    input_size: Annotated[int, Field(ge=min(INPUT_SIZES), le=max(INPUT_SIZES))]
    one_logit: bool = False
    masked: bool = False
    """It was trained under the masks, and answers through them."""
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    labels: tuple[str, ...]
    data: str
    command: str
    train_images: int
    test_images: int
    accuracy: float
    recipe: str = ""
    """A digest of the training images and settings."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return read_card(cls, folder / CARD_FILE, "a model folder")

    def spec(self, name: str) -> ModelSpec:
        resize = Resize((self.input_size,) * 2)
        return CardSpec(name, self.labels, resize, self.mean, self.std, source="onepix", card=self)


@dataclass(frozen=True, kw_only=True)
class CardSpec(ModelSpec):
    """That of a model folder. It keeps the card, from which a retrained copy's is made."""

    card: Card


def read_card(kind: type[AnyCard], file: Path, folder_name: str) -> AnyCard:
    if not file.is_file():
        raise OnepixError(f"'{file.parent}' is not {folder_name}: it has no {file.name}.")
    return read_json(kind, file, "a model’s card")
