"""Cars ready for a network: the car box at its input size, the true colours, and the baselines."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from onepix_core.arrays import Floats, Pixels, Progress
from onepix_core.colour import recolouring
from onepix_core.colour.annotations import Annotations, Car, refuse
from onepix_core.colour.lab_space import distance, mean_colour, median_colour
from onepix_core.colour.patches import cut, find_patch
from onepix_core.errors import OnepixError
from onepix_core.images.datasets import held_out
from onepix_core.images.reading import load_image
from onepix_core.images.resizing import Resize

KEPT_SIDE = 64
TONES_APART = 40


def squashed(car: Pixels, side: int = KEPT_SIDE) -> Pixels:
    """Resize a car to a square, by way of KEPT_SIDE, so that a network sees the same in training and in use."""
    return Resize((side, side), squash=True)(Resize((KEPT_SIDE, KEPT_SIDE), squash=True)(car))


@dataclass(frozen=True)
class CarSample:
    pixels: Pixels
    name: str | None
    truths: Floats
    """(colours, 3): each colour box's median, in CIELAB."""
    patches: list[Pixels]
    """An even sample of each colour box's pixels."""
    mean: Floats
    median: Floats
    """Of the whole car box: the baselines."""

    @classmethod
    def of(cls, car: Pixels, name: str | None, patches: Sequence[Pixels]) -> Self:
        truths = np.array([median_colour(patch) for patch in patches]).reshape(-1, 3)
        few = [patch[:: 1 + len(patch) // 32, :: 1 + patch.shape[1] // 32].copy() for patch in patches]
        return cls(squashed(car), name, truths, few, mean_colour(car), median_colour(car))


@dataclass(frozen=True)
class Cars:
    name: str
    derived: bool
    train: list[CarSample]
    val: list[CarSample]

    @classmethod
    def load(cls, data: Path, on_progress: Progress | None = None) -> Self:
        """Read an annotation file, or a folder for each colour name. Without splits, a tenth is held out."""
        if not data.exists():
            raise OnepixError(
                f"There is no '{data}'; give an annotation file, or a folder with a folder a colour name."
            )
        labels = Annotations.of_folder(data) if data.is_dir() else Annotations.read(data)
        by_image: dict[str, list[tuple[int, Car]]] = {}
        for number, car in enumerate(labels.cars, 1):
            by_image.setdefault(car.image.replace("\\", "/"), []).append((number, car))
        splits: dict[str, list[CarSample]] = {"train": [], "val": []}
        tenths = list(held_out(cars[0][1].name for cars in by_image.values()))
        faults, has_val = [], any(car.split == "val" for car in labels.cars)
        for done, (file, cars) in enumerate(by_image.items()):
            image = load_image((data if data.is_dir() else data.parent) / file)
            for number, listed in cars:
                car = listed.with_derived_box(image) if data.is_dir() else listed
                if found := [f"Car {number}, in {file}: {fault}" for fault in car.faults(image)]:
                    faults += found
                    continue
                patches = [cut(image, box) for box in car.colour_boxes]
                sample = CarSample.of(cut(image, car.box) if car.box else image, car.name, patches)
                splits["val" if tenths[done] and not has_val else car.split or "train"].append(sample)
            if on_progress:
                on_progress(done + 1, len(by_image))
        refuse(faults)
        return cls(data.resolve().name, labels.derived, **splits)

    def digest(self) -> str:
        digest = hashlib.sha256()
        for sample in self.train:
            digest.update(sample.pixels.tobytes() + sample.truths.round(2).tobytes() + repr(sample.name).encode())
        return digest.hexdigest()[:16]


def two_tone(samples: Sequence[CarSample], rng: np.random.Generator) -> list[CarSample]:
    """Make synthetic two-tone cars, by giving one part of each another car's paint."""
    plain, made = [sample for sample in samples if len(sample.truths) == 1], []
    for sample in plain:
        part, others = recolouring.one_part(sample.pixels.shape, rng), rng.integers(len(plain), size=8)
        paints = [plain[i].truths[0] for i in others if distance(plain[i].truths[0], sample.truths[0]) > TONES_APART]
        boxes = [find_patch(sample.pixels, sample.name, within) for within in (part, ~part)]
        if paints and boxes[0] and boxes[1]:
            where = part * recolouring.oval(part.shape)
            car = recolouring.repainted(sample.pixels, median_colour(cut(sample.pixels, boxes[0])), paints[0], where)
            made.append(CarSample.of(car, None, [cut(car, boxes[0]), cut(car, boxes[1])]))
    return made


def over_exposed(samples: Sequence[CarSample], rng: np.random.Generator) -> list[CarSample]:
    """Make synthetic over-exposed cars. Their true colours and names stay, since the paint is the same."""
    cars = (recolouring.over_exposed(sample.pixels, rng.uniform(1.3, 1.8)) for sample in samples)
    pairs = zip(samples, cars, strict=True)
    return [replace(sample, pixels=car, mean=mean_colour(car), median=median_colour(car)) for sample, car in pairs]
