"""CelebA's faces with one attribute (Liu et al., 2015), in the official or the Kaggle layout, whole or in part."""

import re
from pathlib import Path

from onepix_core.errors import OnepixError, unknown
from onepix_core.files import read_text
from onepix_core.images.collection import SUFFIXES, Subject

DEFAULT_ATTRIBUTE = "Heavy_Makeup"
LAST_TRAINING, LAST_VALIDATION = 162_770, 182_637
"""The official partition, which goes by the images' numbers."""
HOW_TO_GET = (
    "Download img_align_celeba.zip and list_attr_celeba.txt from CelebA's home page (or the CelebA data set from "
    "Kaggle), and unpack them into one folder, which then holds img_align_celeba/ and the list."
)


def _find(folder: Path, pattern: str) -> list[Path]:
    """Find files in `folder`, or in the subfolders that the official download and torchvision use."""
    return [path for nest in ("", "celeba/", "Anno/", "Img/") for path in sorted(folder.glob(nest + pattern))]


def is_celeba(folder: Path) -> bool:
    return bool(_find(folder, "list_attr_celeba.*") or _find(folder, "img_align_celeba*"))


def faces(folder: Path, attribute: str) -> tuple[dict[str, list[Subject]], tuple[str, str]]:
    """The "train" and "test" faces that are present, and the labels for no and yes."""
    tables = _find(folder, "list_attr_celeba.txt") + _find(folder, "list_attr_celeba.csv")
    files = _find(folder, "img_align_celeba/*.*") + _find(folder, "img_align_celeba/img_align_celeba/*.*")
    files = [file for file in files if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")]
    if not tables or not files:
        raise OnepixError(f"'{folder}' lacks CelebA's {'images' if tables else 'list of attributes'}. {HOW_TO_GET}")
    labels, has_it = _read_attribute(tables[0], attribute)
    splits: dict[str, list[Subject]] = {"train": [], "test": []}
    for file in files:
        if not file.stem.isdecimal() or (number := int(file.stem)) not in has_it:
            raise OnepixError(f"'{tables[0]}' has no row for '{file.name}'.")
        if not LAST_TRAINING < number <= LAST_VALIDATION:
            split = "train" if number <= LAST_TRAINING else "test"
            splits[split].append(Subject(file.name, file, labels[has_it[number]]))
    return splits, labels


def _read_attribute(table: Path, attribute: str) -> tuple[tuple[str, str], dict[int, bool]]:
    lines = re.sub(r'[,;"]', " ", read_text(table)).splitlines()
    rows = ((line, cells) for line, text in enumerate(lines, 1) if len(cells := text.split()) > 1)
    _, names = next(rows, (0, []))
    names = [name for name in names if name.casefold() != "image_id"]
    wanted = attribute.strip().casefold().replace(" ", "_").replace("-", "_")
    columns = [column for column, name in enumerate(names, 1) if name.casefold() == wanted]
    if len(columns) != 1:
        raise unknown(f"single attribute in '{table}'", attribute, names)
    has_it: dict[int, bool] = {}
    for line, cells in rows:
        number = cells[0].partition(".")[0]
        if len(cells) != len(names) + 1 or not number.isdecimal() or cells[columns[0]] not in ("1", "0", "-1"):
            raise OnepixError(f"Line {line} of '{table}' is not an image's name and {len(names)} values of 1 or -1.")
        if has_it.setdefault(int(number), cells[columns[0]] == "1") != (cells[columns[0]] == "1"):
            raise OnepixError(f"Line {line} of '{table}' contradicts an earlier line about {cells[0]}.")
    label = names[columns[0] - 1].replace("_", " ").lower()
    return (f"not {label}", label), has_it
