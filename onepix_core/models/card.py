"""The versioned card that sits beside a trained model's weights."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, PositiveFloat, PositiveInt, ValidationError

from onepix_core.errors import OnepixError

CARD_FILE = "card.json"
WEIGHTS_FILE = "weights.safetensors"


class Card(BaseModel, frozen=True):
    format: Literal["onepix-model"] = "onepix-model"
    version: Literal[1] = 1
    architecture: Literal["cifar-cnn"]
    input_size: PositiveInt
    mean: tuple[float, float, float]
    std: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    labels: tuple[str, ...]
    data: str
    command: str
    train_images: int
    test_images: int
    accuracy: float

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / CARD_FILE).read_bytes())
        except OSError as error:
            raise OnepixError(f"'{folder}' is not a model folder: it has no {CARD_FILE}.") from error
        except ValidationError as error:
            raise OnepixError(f"'{folder / CARD_FILE}' is damaged, or was made by a newer onepix.") from error

    def write(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
