"""Tell what an audit or a lab wrote from the user's own files, since --out may lie among the images."""

import re
from pathlib import Path

_AUDIT_FILES = ("study.jsonl", ".study.jsonl.lock", "attacks.csv", "images.csv", "report.html")
_LAB_FILES = ("lab.json", ".lab.json.lock")
_PICTURES = {
    "attacked": (re.compile(r"[\w-]*-[0-9a-f]{12}\.(png|jpg)"), _AUDIT_FILES[:3]),
    "images": (re.compile(r"\d{5,}\.png"), _LAB_FILES),
}
"""By folder: the names of its pictures, and the files beside it of which any shows who wrote them."""


def is_out_folder(folder: Path) -> bool:
    return any((folder / mark).exists() for _, marks in _PICTURES.values() for mark in marks)


def written_by_onepix(folder: Path, files: list[str]) -> set[str]:
    """Those of `files`, the names in `folder`, that are a run's pictures or records."""
    pattern, marks = _PICTURES.get(folder.name, (None, ()))
    if pattern and any((folder.parent / mark).exists() for mark in marks):
        return set(filter(pattern.fullmatch, files))
    return {name for records in (_AUDIT_FILES, _LAB_FILES) if records[0] in files for name in records}
