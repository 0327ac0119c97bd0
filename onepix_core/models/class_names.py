"""Classes as people's folders and tables name them, which for ImageNet includes WordNet ids and synonyms."""

import re
from functools import cache, lru_cache

from onepix_core.errors import OnepixError, unknown
from onepix_core.models.classifier import Classifier, plain_name

IMAGENET_CLASSES = 1000


def class_for_label(model: Classifier, label: str) -> int:
    if (index := as_index(model, label)) is not None:
        return model.class_index(index)
    if (wanted := _number(label)) is not None:
        if label in model.labels:
            return model.labels.index(label)
        if wanted not in (numbers := [_number(name) for name in model.labels]):
            raise unknown("class", label, model.labels)
        return numbers.index(wanted)
    try:
        return model.class_index(label)
    except OnepixError:
        could_be_imagenet = len(model.labels) == IMAGENET_CLASSES or re.fullmatch(r"n\d{8}", plain_name(label))
        matches = _other_names(model.labels).get(plain_name(label), []) if could_be_imagenet else []
        if len(matches) != 1:
            raise
        return matches[0]


def as_index(model: Classifier, label: str) -> int | None:
    """Read a label as a class index; None if it is a class's name, or if all the names are numbers."""
    names = model.labels
    if (number := _number(label)) is None or label in names or all(_number(name) is not None for name in names):
        return None
    return number


def is_class(model: Classifier, label: str) -> bool:
    try:
        class_for_label(model, label)
    except OnepixError:
        return False
    return True


def imagenet_labels() -> list[str]:
    return [synonyms[0] for synonyms in _imagenet().values()]


def is_imagenet(labels: tuple[str, ...]) -> bool:
    """Whether these are ImageNet's classes in their usual order. Libraries spell a few differently."""
    if len(labels) != IMAGENET_CLASSES:
        return False
    pairs = zip(map(plain_name, labels), _all_names(), strict=True)
    return sum(label in known for label, known in pairs) > 0.95 * IMAGENET_CLASSES


def _number(label: str) -> int | None:
    """Read a label as a whole number, if it is one. Spreadsheets write 3 as 3.0."""
    whole = re.fullmatch(r"\s*(\d{1,12})([.,]0+)?\s*", label)
    return int(whole[1]) if whole else None


def _all_names() -> list[set[str]]:
    return [set(map(plain_name, (wordnet_id, *synonyms))) for wordnet_id, synonyms in _imagenet().items()]


@cache
def _imagenet() -> dict[str, list[str]]:
    """The names of each WordNet id, in class order."""
    from timm.data.imagenet_info import ImageNetInfo

    info = ImageNetInfo()
    return {name: info.label_name_to_description(name).split(", ") for name in info.label_names()}


@lru_cache(maxsize=8)
def _other_names(labels: tuple[str, ...]) -> dict[str, list[int]]:
    """The classes that each ImageNet synonym or WordNet id stands for in this model."""
    own, in_order = [plain_name(label) for label in labels], is_imagenet(labels)
    table: dict[str, list[int]] = {}
    for position, known in enumerate(_all_names()):
        indices = [position] if in_order else [index for index, label in enumerate(own) if label in known]
        for name in known:
            table.setdefault(name, []).extend(indices)
    return table
