"""The images of a study, as users keep them: a flat folder, a folder a class, or a table of labels."""

import os
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from onepix_core.errors import OnepixError
from onepix_core.images.own_output import written_by_onepix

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


def find_images(folder: Path) -> Collection:
    """Every picture under `folder`, but for those that an audit or a lab wrote, unless `folder` is their own."""
    if not folder.is_dir():
        raise OnepixError(f"'{folder}' is not a folder.")
    subjects, skipped, strays, visited = [], [], 0, set()

    def note_unreadable(error: OSError) -> None:
        reason = f"The folder cannot be opened: {error.strerror}."
        skipped.append(Skipped(name_from(folder, Path(error.filename)), reason))

    tops = deque([folder])  # links wait their turn, so that a folder is known by its real name
    while tops:
        for place, subfolders, files in os.walk(tops.popleft(), onerror=note_unreadable):
            here = Path(place)
            if (real := here.resolve()) in visited:
                subfolders.clear()
                continue
            visited.add(real)
            subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX", "@eaDir")))
            tops += (here / name for name in subfolders if (here / name).is_symlink())
            written = written_by_onepix(real, files)
            for file in (here / name for name in files):
                is_picture = file.suffix.lower() in SUFFIXES and not file.name.startswith(".")
                if is_picture and (here == folder or file.name not in written):
                    subjects.append(Subject(name_from(folder, file), file))
                elif file.name not in written:
                    strays += 1
            if len(subjects) > MAX_IMAGES:
                raise OnepixError(f"'{folder}' holds more than {MAX_IMAGES:,} images; audit a sample of them.")
    return Collection(sorted(subjects), skipped, strays)


def name_from(folder: Path, path: Path) -> str:
    """The path from `folder` as text, with any undecodable bytes escaped so that it can be stored."""
    return os.fsencode(path.relative_to(folder).as_posix()).decode(errors="backslashreplace")


def even_sample(count: int, most: int | None) -> slice:
    """Picks up to `most` of `count` items at equal steps, or all of them."""
    return slice(None, None, 1 + count // (most + 1) if most else 1)
