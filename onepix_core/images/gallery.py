"""The bundled pictures: credited photographs, and a sample of CIFAR-10's test images."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from onepix_core.paths import ASSETS

CIFAR_CREDIT = "CIFAR-10 test image (Krizhevsky, 2009)"


@dataclass(frozen=True)
class Sample:
    path: Path
    subject: str
    credit: str
    label: str | None = None
    """The true CIFAR-10 class. A photograph's subject is model-labelled, so it is not used as the truth."""
    wordnet_id: str = ""
    """A photograph's ImageNet class, if it has one. It is model-labelled too, and used in studies only."""

    @property
    def key(self) -> str:
        return self.path.stem


@cache
def photographs() -> dict[str, Sample]:
    folder = ASSETS / "gallery"
    with (folder / "credits.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    samples = (
        Sample(
            folder / row["file"], row["subject"], f"Photo: {row['author']}, {row['licence']}", None, row["wordnet_id"]
        )
        for row in rows
    )
    return {sample.key: sample for sample in samples}


@cache
def cifar_sample() -> dict[str, Sample]:
    files = sorted((ASSETS / "cifar10").glob("*/*.png"), key=lambda file: file.name)
    return {file.stem: Sample(file, file.parent.name, CIFAR_CREDIT, file.parent.name) for file in files}


def find_sample(key: str) -> Sample:
    return (photographs() | cifar_sample())[key]
