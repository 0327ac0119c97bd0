"""A table of labels as a spreadsheet saves it. Its columns are known by what they hold, not by where they are."""

import csv
import io
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path, PurePosixPath

from onepix_core.errors import OnepixError
from onepix_core.files import read_text
from onepix_core.images.collection import SUFFIXES, Collection, Skipped, Subject

LABEL_HEADINGS = {"label", "labels", "class", "classname", "category", "truelabel", "trueclass", "truth", "groundtruth"}
NUMBER_HEADINGS = {
    "classid",
    "classidx",
    "classindex",
    "labelid",
    "labelidx",
    "labelindex",
    "categoryid",
    "target",
    "y",
}
OTHER_HEADINGS = {"fold", "kfold", "split", "batch", "width", "height", "guess", "pred", "predicted", "prediction"}
MAX_CELLS = 20_000_000
Rows = list[tuple[int, list[str]]]
"""(line number, cells)."""


def label_from_table(images: Collection, table: Path, is_class: Callable[[str], bool]) -> Collection:
    """Label the images from a table. Unmatched images and rows, and rows that disagree, go to `skipped`."""
    finder, text = _Finder(images.subjects), read_text(table, western=True)
    rows, image_column = max(
        (_with_image_column(_split(text, delimiter, table), finder) for delimiter in ",;\t|"),
        key=lambda found: sum(len(cells) > 1 and bool(finder(cells[found[1]])) for _, cells in found[0]),
    )
    named = [index for index, (_, cells) in enumerate(rows) if _names_a_picture(cells[image_column], finder)]
    if not any(finder(rows[index][1][image_column]) for index in named):
        raise OnepixError(f"No column of '{table}' names an image that is in the folder.{_encoding_hint(text)}")
    above, rows = rows[: named[0]], rows[named[0] :]
    titles = [list(map(_letters, cells)) for _, cells in above] or [[""] * len(rows[0][1])]
    headings = next((plain for plain in titles if LABEL_HEADINGS.intersection(plain)), titles[-1])
    label_column = _label_column(table, headings, rows, image_column, is_class)
    given = {cells[label_column] for _, cells in rows}
    if (hint := _encoding_hint("".join(given))) and not any(map(is_class, given)):
        raise OnepixError(f"No label in '{table}', such as '{max(given)[:60]}', is a class of the model.{hint}")
    rows[:0] = [(line, cells) for line, cells in above if is_class(cells[label_column])]

    labels: dict[Subject, dict[str, str]] = defaultdict(dict)
    skipped = list(images.skipped)
    for line, cells in rows:
        name, label, matches = cells[image_column], cells[label_column], finder(cells[image_column])
        if len(matches) == 1:
            labels[matches[0]] |= {label.casefold(): label} if label else {}
        elif name or label:
            problem = "fits several files; give its folder too" if matches else "is no image in the folder"
            skipped.append(Skipped(name, f"The name on line {line} of the table {problem}."))
    subjects = []
    for subject in images.subjects:
        own = list(labels[subject].values())
        if len(own) == 1:
            subjects.append(subject._replace(label=own[0]))
        else:
            problem = f"several labels: {', '.join(own)}" if own else "no label"
            skipped.append(Skipped(subject.name, f"The table gives it {problem}."))
    return Collection(subjects, skipped, images.strays)


class _Finder:
    """Finds files by the end of their path, exactly if it can, else in any letter case or without the suffix."""

    def __init__(self, subjects: list[Subject]) -> None:
        self._exact = {subject.name: subject for subject in subjects}
        self._loose: dict[tuple[str, ...], list[Subject]] = defaultdict(list)
        self._whole: dict[tuple[str, ...], list[Subject]] = defaultdict(list)
        for subject in subjects:
            parts = _parts(subject.name)
            self._whole[parts].append(subject)
            for name in {parts[-1], PurePosixPath(parts[-1]).stem}:
                for start in range(len(parts)):
                    self._loose[*parts[start:-1], name].append(subject)
        self._depth = max(map(len, self._whole), default=0)

    def __call__(self, name: str) -> list[Subject]:
        if name in self._exact:
            return [self._exact[name]]
        parts = _parts(name)
        # Folders may be left off the front only down to the whole of a file's own path.
        ends = (self._whole.get(parts[start:]) for start in range(max(1, len(parts) - self._depth), len(parts)))
        return self._loose.get(parts) or next(filter(None, ends), [])


def _encoding_hint(text: str) -> str:
    return "" if text.isascii() else " If it has letters beyond Western European ones, save it as CSV UTF-8."


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/")).parts


def _split(text: str, delimiter: str, table: Path) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise OnepixError(f"'{table}' cannot be read as CSV near line {reader.line_num}: {error}.") from error
    rows = [(line, cells) for line, cells in rows if any(cells)]
    if len(rows) * max((len(cells) for _, cells in rows), default=0) > MAX_CELLS:
        raise OnepixError(f"'{table}' has more than {MAX_CELLS:,} cells; keep only the file names and the labels.")
    return rows


def _with_image_column(rows: Rows, finder: _Finder) -> tuple[Rows, int]:
    """Find the column that names the images. Whole file names count most, as row numbers can match 1.png."""
    found = {(column, cell) for _, cells in rows for column, cell in enumerate(cells) if finder(cell)}
    votes = Counter(column for column, cell in found for _ in range(1 + _has_suffix(cell)))
    column = min(votes, key=lambda each: (-votes[each], _counts_up(rows, each), each), default=0)
    width = max((len(cells) for _, cells in rows if len(cells) > column and finder(cells[column])), default=1)
    return [(line, (cells + [""] * width)[:width]) for line, cells in rows], column


def _counts_up(rows: Rows, column: int) -> bool:
    numbers = [
        int(cell) for _, cells in rows for cell in cells[column : column + 1] if cell.isdecimal() and len(cell) < 10
    ]
    return len(numbers) > 1 and all(second == first + 1 for first, second in pairwise(numbers))


def _letters(heading: str) -> str:
    return "".join(filter(str.isalpha, heading.lower()))


def _has_suffix(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in SUFFIXES


def _names_a_picture(name: str, finder: _Finder) -> bool:
    return _has_suffix(name) or bool(finder(name))


def _label_column(table: Path, headings: list[str], rows: Rows, images: int, is_class: Callable[[str], bool]) -> int:
    others = [column for column in range(len(rows[0][1])) if column != images and any(r[column] for _, r in rows)]
    possible = [column for column in others if headings[column] not in OTHER_HEADINGS]
    if possible[1:]:  # the row numbers that pandas and R write have no heading
        possible = [column for column in possible if headings[column] or not _counts_up(rows, column)]

    def names_classes(column: int) -> bool:
        """Whether a column holds class names. Numbers do not count, since a fold looks like a class index."""
        cells = Counter(cells[column] for _, cells in rows if cells[column])
        named = sum(times for cell, times in cells.items() if _letters(cell) and is_class(cell))
        return 2 * named >= cells.total()

    for fitting in (
        [column for column in others if headings[column] == "label"],
        [column for column in others if headings[column] in LABEL_HEADINGS],
        [column for column in others if headings[column] in NUMBER_HEADINGS],
        possible,
        list(filter(names_classes, possible)),
    ):
        if len(fitting) == 1:
            return fitting[0]
    raise OnepixError(f"It is not clear which column of '{table}' holds the labels; give one the heading 'label'.")
