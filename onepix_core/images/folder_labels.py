"""Labels from the folders that images lie in."""

import re
from collections.abc import Callable

from onepix_core.images.collection import Collection, Skipped

_YEAR = re.compile(r"(19|20)\d\d")
_DATE = re.compile(r"(19|20)\d\d([-_. ]?[01]\d([-_. ]?[0-3]\d)?([-_ ].*)?)?")
_MONTH = re.compile(r"(0?[1-9]|1[0-2])")
_DAY = re.compile(r"[0-3]?\d")
_CAMERA = re.compile(r"(?i:dcim|camera( roll)?)|[1-9]\d\d[A-Z_][A-Z\d_]{4}")
Folders = tuple[str, ...]


def label_from_folders(images: Collection, is_class: Callable[[str], bool]) -> Collection:
    """The label is the folder on an image's path that names a class, as in `train/dog/2019/a.jpg`.

    Numbered folders count as classes only if no folder names one, since they may be batches. Dates, a camera's
    folders and a folder that holds all the images are no labels.
    """
    paths = {subject.name: tuple(subject.name.split("/")[:-1]) for subject in images.subjects}
    telling = _without_dates(set(paths.values()), is_class)
    classes = set(filter(is_class, {name for path in telling.values() for name in path}))
    classes = {name for name in classes if not name.isdecimal()} or classes
    if not classes:
        telling = {path: () if "DCIM" in map(str.upper, path) else kept for path, kept in telling.items()}
        telling = {path: tuple(name for name in kept if not _CAMERA.fullmatch(name)) for path, kept in telling.items()}
        kinds = set(telling.values())
        if len(kinds) == 1 and not any(name.isdecimal() or is_class(name.removesuffix("s")) for name in min(kinds)):
            return images
    subjects, skipped = [], list(images.skipped)
    for subject in images.subjects:
        path = telling[paths[subject.name]] or (paths[subject.name] if classes else ())
        labels = list(dict.fromkeys(name.casefold() for name in path if name in classes))
        if len(labels) > 1:
            skipped.append(Skipped(subject.name, f"Its folders name several classes: {', '.join(labels)}."))
        elif path and not telling[paths[subject.name]]:
            skipped.append(Skipped(subject.name, "Its folder is a date, and the others are classes."))
        else:  # an unknown name goes on as the label, to be refused with a hint
            label = min(reversed(path), key=lambda name: (name not in classes, name.isdecimal()), default=None)
            subjects.append(subject._replace(label=label))
    return Collection(subjects, skipped, images.strays)


def _without_dates(paths: set[Folders], is_class: Callable[[str], bool]) -> dict[Folders, Folders]:
    """`2024/03` is March, unless a folder such as `2024/0` or `2024/57` shows that the numbers are not months."""
    below_years = {path[at + 1] for path in paths for at, name in enumerate(path[:-1]) if _YEAR.fullmatch(name)}
    months = all(_MONTH.fullmatch(name) for name in below_years if name.isdecimal())

    def kept(path: Folders) -> Folders:
        names: list[str] = []
        expected: list[re.Pattern[str]] = []
        for name in path:
            if expected and expected.pop(0).fullmatch(name):
                continue
            expected = [_MONTH, _DAY] if months and _YEAR.fullmatch(name) else []
            if not _DATE.fullmatch(name) or (name == path[-1] and is_class(name)):
                names.append(name)
        return tuple(names)

    return {path: kept(path) for path in paths}
