"""The images of a study, as users keep them: a flat folder, a folder a class, or a table of labels."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from onepix_core.errors import OnepixError

SUFFIXES = {
    ".avif",
    ".bmp",
    ".gif",
    ".heic",
    ".heif",
    ".jfif",
    ".jp2",
    ".jpeg",
    ".jpg",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}
MAX_IMAGES = 200_000


class Subject(NamedTuple):
    name: str
    path: Path
    label: str | None = None


class Skipped(NamedTuple):
    image: str
    reason: str


@dataclass(frozen=True)
class Collection:
    subjects: list[Subject]
    skipped: list[Skipped] = field(default_factory=list)
    strays: int = 0
    """Files that are not pictures by their name, and so are no one's loss."""


def find_images(folder: Path, leave_out: str | None = None) -> Collection:
    """Every picture under `folder`, but for those in a subfolder that holds a file called `leave_out`."""
    if not folder.is_dir():
        raise OnepixError(f"'{folder}' is not a folder.")
    subjects, skipped, strays, visited = [], [], 0, set()

    def note_unreadable(error: OSError) -> None:
        skipped.append(Skipped(_name(Path(error.filename), folder), f"The folder cannot be opened: {error.strerror}."))

    for place, subfolders, files in os.walk(folder, onerror=note_unreadable, followlinks=True):
        here = Path(place)
        if here.resolve() in visited or (here != folder and leave_out in files):
            subfolders.clear()
            continue
        visited.add(here.resolve())
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX", "@eaDir")))
        for file in (here / name for name in files):
            if file.suffix.lower() in SUFFIXES and not file.name.startswith("."):
                subjects.append(Subject(_name(file, folder), file))
            else:
                strays += 1
        if len(subjects) > MAX_IMAGES:
            raise OnepixError(f"'{folder}' holds more than {MAX_IMAGES:,} images; audit a sample of them.")
    return Collection(sorted(subjects), skipped, strays)


def label_from_folders(images: Collection, is_class: Callable[[str], bool]) -> Collection:
    """The label is the folder on an image's path that names a class, as in `train/dog/2019/a.jpg`.

    Numbered folders count as classes only if no folder names one, since they may be batches.
    """
    folders = {subject.name: subject.name.split("/")[:-1] for subject in images.subjects}
    classes = set(filter(is_class, {name for path in folders.values() for name in path}))
    classes = {name for name in classes if not name.isdecimal()} or classes
    subjects, skipped = [], list(images.skipped)
    for subject in images.subjects:
        path = folders[subject.name]
        labels = list(dict.fromkeys(name.casefold() for name in path if name in classes))
        if len(labels) > 1:
            skipped.append(Skipped(subject.name, f"Its folders name several classes: {', '.join(labels)}."))
        else:  # an unknown name goes on as the label, to be refused with a hint
            label = min(reversed(path), key=lambda name: (name not in classes, name.isdecimal()), default=None)
            subjects.append(subject._replace(label=label))
    return Collection(subjects, skipped, images.strays)


def _name(path: Path, folder: Path) -> str:
    """A name that is not valid text could not be stored."""
    return os.fsencode(path.relative_to(folder).as_posix()).decode(errors="backslashreplace")
