"""Labelled images for training and measuring: CIFAR-10, or a folder a class."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onepix_core.arrays import Ints, Pixels
from onepix_core.errors import OnepixError
from onepix_core.images.collection import SUFFIXES
from onepix_core.images.fitting import Fit
from onepix_core.images.reading import load_image
from onepix_core.paths import cache_folder

CIFAR10 = "cifar10"


@dataclass(frozen=True)
class LabelledImages:
    images: Pixels
    classes: Ints
    labels: tuple[str, ...]


def load_split(data: str, split: str, fit: Fit) -> LabelledImages:
    """Split "train" or "test" of `cifar10` (downloaded once), or of a folder laid out as SPLIT/CLASS/IMAGE."""
    if data == CIFAR10 and not Path(data).is_dir():
        return _download_cifar10(split)
    return load_class_folders(Path(data).expanduser() / split, fit)


def load_class_folders(folder: Path, fit: Fit) -> LabelledImages:
    """Images come in the order of their file names, which for numbered files is the data set's own."""
    files = sorted(
        (file for file in folder.glob("[!.]*/[!.]*") if file.suffix.lower() in SUFFIXES),
        key=lambda file: (file.name, file.parent.name),
    )
    if not files:
        raise OnepixError(f"'{folder}' holds no images; put them there in one folder a class.")
    labels, classes = np.unique([file.parent.name for file in files], return_inverse=True)
    images = np.stack([fit(load_image(file)) for file in files])
    return LabelledImages(images, classes.astype(np.int64), tuple(labels.tolist()))


def _download_cifar10(split: str) -> LabelledImages:
    from torchvision import datasets

    try:
        data = datasets.CIFAR10(cache_folder(), train=split == "train", download=True)
    except (OSError, RuntimeError) as error:
        raise OnepixError(
            "CIFAR-10 could not be downloaded; check the connection, "
            "or give a folder that holds train/CLASS/IMAGE and test/CLASS/IMAGE."
        ) from error
    return LabelledImages(data.data, np.array(data.targets), tuple(data.classes))
