"""A study as spreadsheets. They hold no timing, so that the same study always gives the same bytes."""

import csv
import hashlib
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from onepix_core.models.answers import FLAGGED
from onepix_core.studies.plan import Cell
from onepix_core.studies.study import Checks, Clean, Row, Study

IMAGES_FOLDER = "attacked"
STATUSES = {
    "right": "right",
    "already-wrong": "already wrong",
    "rejected": "already wrong",
    "already-target": "already the target class",
}


def attacked_file(row: Row) -> str:
    """Readable, safe on any file system, and different for any two attacks."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", PurePosixPath(row.image).stem)[:60].strip("-")
    unique = hashlib.sha256(repr(tuple(row.cell)).encode()).hexdigest()[:12]
    return f"{IMAGES_FOLDER}/{stem}-{unique}.{'jpg' if row.upload else 'png'}"


def attacks_csv(study: Study) -> str:
    return _csv(*attacks_table(study))


def attacks_table(study: Study) -> tuple[list[str], Iterable[list[object]]]:
    """The headings, and a row an attack. The last columns are there only if they say something."""

    def extras(row: Row) -> dict[str, object]:
        proved = study.clean[row.image, row.model].proved
        upload = {"survival": row.upload.survival, "area_changed": row.upload.area} if row.upload else {}
        return upload | ({"calls": row.calls} if row.calls else {}) | ({} if proved is None else {"proved": proved})

    rows = study.in_order()
    more = list(dict.fromkeys(name for row in rows for name in extras(row)))

    def cells(row: Row) -> list[object]:
        clean = study.clean[row.image, row.model]
        was, now, *margins = _scores(study, row.model, clean.confidence, row.confidence, clean.lead, row.margin)
        outcome = [row.success, row.queries, clean.label, was, _answer(row), now]
        edits = "; ".join(" ".join(map(str, edit)) for edit in row.edits)
        checks = [*row.checks.model_dump().values(), attacked_file(row)] if row.checks else []
        adapted = "; ".join(f"{name}={value}" for name, value in row.adapted.items())
        search = [row.found_at, adapted, study.plan.budget_of(row.cell), row.needed]
        return [*row.cell, *outcome, *margins, edits, *checks, *search, *map(extras(row).get, more)]

    outcome = ["success", "queries", "label", "clean_confidence", "answer", "confidence", "clean_margin", "log_fitness"]
    checks = [*Checks.model_fields, "attacked_image"] if study.plan.reality_checks else []
    search = ["found_at", "adapted", "budget", "pixels_needed"]
    return [*Cell._fields, *outcome, "edits", *checks, *search, *more], map(cells, rows)


def images_csv(study: Study) -> str:
    """Every picture that was found, attacked or not."""
    proofs = any(clean.proved is not None for clean in study.header.clean)

    def cells(clean: Clean) -> list[object]:
        status = "no label" if clean.status == "right" and not clean.labelled else STATUSES[clean.status]
        answer = [clean.label * clean.labelled, _answer(clean), *_scores(study, clean.model, clean.confidence)]
        return [clean.image, clean.model, status, *answer, "", *[clean.proved] * proofs]

    seen = map(cells, study.header.clean)
    skipped = [[image, "", "left out", "", "", "", reason, *[""] * proofs] for image, reason in study.header.skipped]
    headings = ["image", "model", "status", "label", "answer", "confidence", "reason", *["proved"] * proofs]
    return _csv(headings, [*seen, *skipped])


def _scores(study: Study, model: str, *scores: float) -> Sequence[float | None]:
    """Blank for a model that gives only a label, whose scores are stand-ins."""
    return [None] * len(scores) if study.plan.model(model).gives == "label" else scores


def _answer(record: Clean | Row) -> str:
    return FLAGGED if record.answer is None else record.answer


def _csv(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in (headings, *rows))
    return text.getvalue()


def _as_text(cell: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
