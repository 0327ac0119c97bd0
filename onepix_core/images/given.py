"""Images given in Python and not as a folder: paths, Pillow images, arrays, tensors or a torchvision data set."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import index as whole_number
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset

from onepix_core.errors import OnepixError
from onepix_core.images.collection import MAX_IMAGES, Collection, Skipped, Subject, name_from
from onepix_core.images.encoding import png_bytes
from onepix_core.images.reading import as_image

CHANNELS = (1, 3, 4)


def collection_of(
    images: Any, scratch: Path, index_label: Callable[[int], str], names_fit: Callable[[Sequence[str]], bool]
) -> Collection:
    """Files stay where they are. Every other image is saved in `scratch`, so that only one is in memory at a time.

    Args:
        images: One image, a batch, a data set, or any iterable of images or of (image, label) pairs.
        index_label: Gives the label that a class's index stands for.
        names_fit: Whether a data set's names for its classes are the labels. Otherwise its indices are.
    """
    files: dict[Path, str | None] = {}
    saved, skipped = [], []
    for number, item in enumerate(_items(images, names_fit)):
        if number == MAX_IMAGES:
            raise OnepixError(f"There are more than {MAX_IMAGES:,} images; audit a sample of them.")
        image, given = item if isinstance(item, tuple | list) and len(item) == 2 else (item, None)
        label = given if given is None or isinstance(given, str) else index_label(_index(given))
        if isinstance(image, str | os.PathLike):
            if files.setdefault(Path(image).expanduser().absolute(), label) != label:
                raise OnepixError(f"'{image}' is given twice, with different labels.")
            continue
        file = scratch / f"image-{number:05}"
        try:
            file.write_bytes(png_bytes(as_image(image)))
        except OnepixError as error:
            skipped.append(Skipped(file.name, str(error)))
        else:
            saved.append(Subject(file.name, file, label))
    shared = Path(os.path.commonpath([file.parent for file in files] or [scratch]))
    named = [Subject(name_from(shared, file), file, label) for file, label in files.items()]
    return Collection(sorted(named) + saved, skipped)


def _index(label: Any) -> int:
    try:
        return whole_number(label)
    except TypeError:
        raise OnepixError(f"A label should be a class's name or index, not {type(label).__name__}.") from None


def _items(images: Any, names_fit: Callable[[Sequence[str]], bool]) -> Iterable[Any]:
    data = images.dataset if isinstance(images, DataLoader) else images
    if _is_one_image(data):
        return [data]
    if isinstance(data, Dataset) and not isinstance(data, IterableDataset):
        return _of_data_set(data, None, names_fit)
    if not isinstance(data, Iterable):
        raise OnepixError(f"Expected a folder, images or a data set, not {type(data).__name__}.")
    return data


def _is_one_image(images: Any) -> bool:
    if isinstance(images, Tensor) or (isinstance(images, np.ndarray) and images.dtype.kind not in "UO"):
        shape = tuple(images.shape)
        return len(shape) < 3 or (len(shape) == 3 and (shape[0] in CHANNELS or shape[2] in CHANNELS))
    return isinstance(images, Image.Image | bytes | str | os.PathLike)


def _of_data_set(data: Any, indices: Iterable[int] | None, names_fit: Callable[[Sequence[str]], bool]) -> Iterator[Any]:
    """Those of torchvision come without their `transform`, since the model brings its own preprocessing."""
    from torchvision.datasets import ImageFolder, VisionDataset

    indices = range(len(data)) if indices is None else indices
    if isinstance(data, Subset):
        yield from _of_data_set(data.dataset, (int(data.indices[index]) for index in indices), names_fit)
    elif isinstance(data, VisionDataset):
        plain = copy.copy(data)
        plain.transform = None
        if isinstance(plain, ImageFolder):
            plain.loader = Path  # so that its files are not copied
        names = getattr(data, "classes", [])
        by_name = bool(names) and all(isinstance(name, str) for name in names) and names_fit(names)
        for image, target in map(plain.__getitem__, indices):
            yield image, names[target] if by_name and not data.target_transform else target
    else:
        yield from map(data.__getitem__, indices)
