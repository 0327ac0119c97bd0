"""The annotation file: for each car its box and its colour boxes. From a folder a name, the boxes are derived."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict

from onepix_core.arrays import Pixels, Progress
from onepix_core.colour.patches import Box, find_patch, inside
from onepix_core.errors import OnepixError
from onepix_core.files import MAX_MEGABYTES, parse_json, read_bytes
from onepix_core.images.collection import MAX_IMAGES
from onepix_core.images.datasets import class_folders
from onepix_core.images.reading import load_image

Split = Literal["train", "val"]
LISTED = 10


def _tidied(name: object) -> object:
    return (name.strip().lower().replace("gray", "grey") or None) if isinstance(name, str) else name


class Car(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    image: str
    """From the annotation file's folder."""
    box: Box | None = None
    """By default the whole image."""
    colour_boxes: list[Box]
    name: Annotated[str | None, BeforeValidator(_tidied)] = None
    split: Annotated[Split | None, BeforeValidator(_tidied)] = None

    def with_derived_box(self, image: Pixels) -> Self:
        """Give the car a colour box on an even patch that suits its name, if it has such a patch."""
        patch = find_patch(image, self.name)
        return self.model_copy(update={"colour_boxes": [patch] if patch else []})

    def faults(self, image: Pixels) -> Iterator[str]:
        height, width = image.shape[:2]
        car = self.box or (0, 0, width, height)
        if not inside(car, (0, 0, width, height)):
            yield f"the car box {list(car)} is empty or outside the {width}×{height} image"
        for box in self.colour_boxes:
            if not inside(box, car):
                yield f"the colour box {list(box)} is empty or outside the car box {list(car)}"
        if not self.colour_boxes and not self.name:
            yield "it has neither a colour box nor a name"


class Annotations(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal["onepix-cars"] = "onepix-cars"
    version: Literal[1] = 1
    derived: bool = False
    """Whether a program placed the colour boxes."""
    cars: list[Car]

    @classmethod
    def read(cls, file: Path) -> Self:
        data = read_bytes(file, MAX_MEGABYTES)
        cars = min(data.count(b'"colour_boxes"'), MAX_IMAGES)
        return parse_json(cls, data, f"'{file}'", "an annotation file", megabytes=MAX_MEGABYTES, records=cars)

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        """Its cars, with their colour boxes still to be derived."""
        splits, _ = class_folders(folder)
        parts: dict[str, Split | None] = {"train": "train" if splits["test"] else None, "test": "val"}
        cars = [
            Car(image=file.path.relative_to(folder).as_posix(), colour_boxes=[], name=file.label, split=parts[split])
            for split, files in splits.items()
            for file in files
        ]
        return cls(derived=True, cars=cars)

    @classmethod
    def derive(cls, folder: Path, on_progress: Progress | None = None) -> Self:
        cars = cls.of_folder(folder).cars
        for index, car in enumerate(cars):
            cars[index] = car.with_derived_box(load_image(folder / car.image))
            if on_progress:
                on_progress(index + 1, len(cars))
        return cls(derived=True, cars=cars)


def refuse(faults: list[str]) -> None:
    if faults:
        more = f"\n  and {len(faults) - LISTED:,} more." if len(faults) > LISTED else ""
        raise OnepixError("Some cars cannot be used:" + "".join(f"\n  {fault}." for fault in faults[:LISTED]) + more)
