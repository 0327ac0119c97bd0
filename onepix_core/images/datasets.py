"""Labelled images for training and measuring: CIFAR-10, a folder a class, or CelebA."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from onepix_core.arrays import Ints, Pixels, Progress
from onepix_core.errors import OnepixError
from onepix_core.images import celeba
from onepix_core.images.collection import Subject, even_sample, find_images
from onepix_core.images.own_output import is_out_folder
from onepix_core.images.reading import load_image
from onepix_core.images.resizing import Resize
from onepix_core.paths import cache_folder

CIFAR10 = "cifar10"
TEST_FOLDERS = ("test", "val", "valid", "validation")
HELD_OUT_EVERY = 10


@dataclass(frozen=True)
class LabelledImages:
    images: Pixels
    classes: Ints
    labels: tuple[str, ...]


class DataSet:
    """Lists and checks the files now, and reads a split when it is asked for."""

    def __init__(self, data: str, attribute: str | None = None) -> None:
        folder = Path(data).expanduser()
        self.name = folder.resolve().name  # cards and results are shared, so they hold no path of this machine
        self.attribute: str | None = None
        """CelebA's, if this is CelebA."""
        self._files: dict[str, list[Subject]] | None = None
        self._labels: tuple[str, ...] = ()
        self._loaded: dict[tuple[str, Resize, int | None], LabelledImages] = {}
        if celeba.is_celeba(folder):
            self.attribute = attribute or celeba.DEFAULT_ATTRIBUTE
            self._files, self._labels = celeba.faces(folder, self.attribute)
        elif attribute or (not folder.is_dir() and "celeba" in self.name.lower()):
            raise OnepixError(f"'{data}' does not hold CelebA. {celeba.HOW_TO_GET}")
        elif data != CIFAR10 or folder.is_dir():
            self._files, self._labels = class_folders(folder)
        if self._files:
            if not self._files["test"]:
                self._files = _hold_out(self._files["train"])
            if len({file.label for file in self._files["train"]}) < 2 or not self._files["test"]:
                raise OnepixError(f"'{data}' needs training images of at least two classes, and two of each.")

    def split(
        self, split: str, resize: Resize, on_progress: Progress | None = None, most: int | None = None
    ) -> LabelledImages:
        """Read the "train" or "test" images, in the order of their numbers, or else with the classes mixed.

        With `most`, read only an even sample of up to that many.
        """
        if (split, resize, most) not in self._loaded:
            if self._files is None:
                whole = _download_cifar10(split)
                kept = even_sample(len(whole.classes), most)
                pictures, classes, labels = iter(whole.images[kept]), whole.classes[kept], whole.labels
            else:
                files, labels = self._files[split][even_sample(len(self._files[split]), most)], self._labels
                pictures = (load_image(file.path) for file in files)
                classes = np.array([labels.index(str(file.label)) for file in files])
            images = room_on_disk(len(classes), resize.size)
            for index, picture in enumerate(pictures):
                images[index] = resize(picture)
                if on_progress:
                    on_progress(index + 1, len(images))
            self._loaded[split, resize, most] = LabelledImages(images, classes, labels)
        return self._loaded[split, resize, most]


def room_on_disk(count: int, size: tuple[int, int]) -> Pixels:
    """An empty batch (count, h, w, 3) in a temporary file, since all of CelebA at 224 px is 24 GB."""
    with tempfile.TemporaryFile(dir=cache_folder()) as spill:
        return np.asarray(np.memmap(spill, np.uint8, "w+", shape=(count, *size, 3)))


def class_folders(folder: Path) -> tuple[dict[str, list[Subject]], tuple[str, ...]]:
    """List the "train" and "test" files and the labels of a folder with a folder for each class."""
    subfolders = {
        path.name.lower(): path for path in folder.glob("*/") if not is_out_folder(path) or find_images(path).subjects
    }
    training = _labelled(subfolders.get("train", folder))
    test_folder = next((subfolders[name] for name in TEST_FOLDERS if name in subfolders), None)
    test = _labelled(test_folder) if test_folder and "train" in subfolders else []
    labels = tuple(sorted({str(file.label) for file in training}))
    if strangers := sorted({str(file.label) for file in test} - set(labels)):
        raise OnepixError(f"'{test_folder}' has classes with no training images: {', '.join(strangers)}.")
    return {"train": training, "test": test}, labels


def _labelled(folder: Path) -> list[Subject]:
    found = find_images(folder) if folder.is_dir() else None
    if not found or not found.subjects:
        raise OnepixError(f"'{folder}' holds no images; put them there in one folder a class, or train on {CIFAR10}.")
    if found.skipped:
        raise OnepixError(f"'{folder / found.skipped[0].image}': {found.skipped[0].reason}")
    if loose := [file for file in found.subjects if "/" not in file.name]:
        raise OnepixError(f"'{loose[0].path}' has no class; put the images in one folder a class.")
    labelled = [file._replace(label=file.name.partition("/")[0]) for file in found.subjects]
    numbers = {file.path.stem for file in labelled if file.path.stem.isdecimal()}
    if len(numbers) == len(labelled):
        return sorted(labelled, key=lambda file: file.path.name)
    by_class = (list(files) for _, files in groupby(labelled, lambda file: file.label))
    shares = {file: index / len(files) for files in by_class for index, file in enumerate(files)}
    return sorted(labelled, key=shares.__getitem__)


def held_out(labels: Iterable[str | None]) -> Iterator[bool]:
    """Say which images are for testing: the second of each class, and every tenth after it."""
    seen: Counter[str | None] = Counter()
    for label in labels:
        yield seen[label] % HELD_OUT_EVERY == 1
        seen[label] += 1


def _hold_out(files: list[Subject]) -> dict[str, list[Subject]]:
    splits: dict[str, list[Subject]] = {"train": [], "test": []}
    for file, is_test in zip(files, held_out(file.label for file in files), strict=True):
        splits["test" if is_test else "train"].append(file)
    return splits


def _download_cifar10(split: str) -> LabelledImages:
    from torchvision import datasets

    try:
        data = datasets.CIFAR10(cache_folder(), train=split == "train", download=True)
    except (OSError, RuntimeError) as error:
        raise OnepixError(
            "CIFAR-10 could not be downloaded; check the connection, or download cifar-10-python.tar.gz from its "
            f"home page into '{cache_folder()}', or give a folder that holds train/CLASS/IMAGE and test/CLASS/IMAGE."
        ) from error
    return LabelledImages(data.data, np.array(data.targets), tuple(data.classes))
