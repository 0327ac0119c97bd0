"""A table of labels as a spreadsheet saves it. Its columns are known by what they hold, not by where they are."""

import csv
import io
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path, PurePosixPath

from onepix_core.errors import OnepixError
from onepix_core.images.collection import SUFFIXES, Collection, Skipped, Subject
from onepix_core.text_files import read_text

LABEL_HEADINGS = {"label", "labels", "class", "classname", "category", "truelabel", "trueclass", "truth", "groundtruth"}
Rows = list[tuple[int, list[str]]]
"""(line number, cells)."""


def label_from_table(images: Collection, table: Path, is_class: Callable[[str], bool]) -> Collection:
    """An image without a row, a row without an image, and rows that disagree all end up in `skipped`."""
    finder, text = _Finder(images.subjects), read_text(table, western=True)
    rows, image_column = max(
        (_with_image_column(_split(text, delimiter, table), finder) for delimiter in ",;\t|"),
        key=lambda found: sum(len(cells) > 1 and bool(finder(cells[found[1]])) for _, cells in found[0]),
    )
    named = [index for index, (_, cells) in enumerate(rows) if _names_a_picture(cells[image_column], finder)]
    if not any(finder(rows[index][1][image_column]) for index in named):
        raise OnepixError(f"No column of '{table}' names an image that is in the folder.")
    above, rows = rows[: named[0]], rows[named[0] :]
    headings = next((plain for _, cells in above if LABEL_HEADINGS & set(plain := list(map(_letters, cells)))), [])
    label_column = _label_column(table, headings, rows, image_column, is_class)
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
        given = list(labels[subject].values())
        if len(given) == 1:
            subjects.append(subject._replace(label=given[0]))
        else:
            problem = f"several labels: {', '.join(given)}" if given else "no label"
            skipped.append(Skipped(subject.name, f"The table gives it {problem}."))
    return Collection(subjects, skipped, images.strays)


class _Finder:
    """Finds files by the end of their path, exactly if it can, else in any letter case or without the suffix."""

    def __init__(self, subjects: list[Subject]) -> None:
        self._exact = {subject.name: subject for subject in subjects}
        self._loose: dict[tuple[str, ...], list[Subject]] = defaultdict(list)
        for subject in subjects:
            parts = _parts(subject.name)
            for name in (parts[-1], PurePosixPath(parts[-1]).stem):
                for start in range(len(parts)):
                    self._loose[*parts[start:-1], name].append(subject)

    def __call__(self, name: str) -> list[Subject]:
        if name in self._exact:
            return [self._exact[name]]
        parts = _parts(name)
        for start in range(len(parts)):
            # Folders may be left off the front only down to the whole of a file's own path.
            found = [
                each for each in self._loose.get(parts[start:], []) if not start or _parts(each.name) == parts[start:]
            ]
            if found:
                return found
        return []


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/")).parts


def _split(text: str, delimiter: str, table: Path) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise OnepixError(f"'{table}' cannot be read as CSV near line {reader.line_num}: {error}.") from error
    return [(line, cells) for line, cells in rows if any(cells)]


def _with_image_column(rows: Rows, finder: _Finder) -> tuple[Rows, int]:
    """Row numbers can match files called 1.png: so whole names count more, and a column of 0, 1, 2… loses a tie."""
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
    for fitting in (
        [column for column in others if headings and headings[column] == "label"],
        [column for column in others if headings and headings[column] in LABEL_HEADINGS],
        others,
        [column for column in others if any(map(is_class, {cells[column] for _, cells in rows}))],
    ):
        if len(fitting) == 1:
            return fitting[0]
    raise OnepixError(f"It is not clear which column of '{table}' holds the labels; give one the heading 'label'.")
