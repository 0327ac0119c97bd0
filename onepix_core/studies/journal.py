"""Keep a study on disk as it runs, so that after a kill at any moment the same command goes on."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from onepix_core.errors import OnepixError
from onepix_core.files import MAX_MEGABYTES, append_whole, check_size, locked, parse_json, write_whole
from onepix_core.models.answers import FLAGGED
from onepix_core.optimizers.disguising import UNDISGUISED
from onepix_core.optimizers.hotspot import Hotspot
from onepix_core.studies.fewest import pixels_of
from onepix_core.studies.plan import Plan
from onepix_core.studies.study import Clean, Header, Row, Study
from onepix_core.studies.version_1 import IDS

FILE_MEGABYTES, HEADER_MEGABYTES = 4000, 400
"""The header takes about 40 MB for each model on 200,000 images."""
OPTION_NAMES = {"threats": "pixels or size", "searches": "optimizers or budget", "robust": "--robust"}
SAME_LEAD = 1e-3
"""Rounding moves a margin far less than this, and other weights or preprocessing far more."""


@dataclass(frozen=True)
class Journal:
    path: Path

    def read(self) -> Study:
        return self._study(self._whole_lines())

    def header(self) -> Header | None:
        """None if the study has not begun."""
        return self._study(islice(self._whole_lines(), 1)).header if self.path.exists() else None

    def check(self, plan: Plan) -> None:
        if not (header := self.header()):
            return
        stored = header.plan
        old, new = ([pixels_of(threat) for threat in each.threats] for each in (stored, plan))
        if (setting := stored.difference(plan)) == "threats" and new == ["auto"] and "auto" not in old:
            options = " ".join(f"--pixels {pixels}" for pixels in old)
            raise OnepixError(
                f"'{self.path.parent}' holds a run with fixed pixels, but the default is now auto; "
                f"add {options} to resume it, or choose another --out."
            )
        if setting:
            raise self._refusal(f"other settings ({OPTION_NAMES.get(setting, setting)})")

    @contextmanager
    def open(self, header: Header) -> Iterator[Study]:
        """Lock the file, and give a new study, with any stored rows if the plan, images and models are the same."""
        with locked(self.path):
            self.check(header.plan)
            study = self.read() if self.path.exists() else Study(header)
            if _files(study.header) != _files(header):
                raise self._refusal("other images or labels")
            if not all(map(_same_answer, study.header.clean, header.clean)):
                raise self._refusal("a model that answers differently")
            # Written afresh, it loses any unfinished line, and is of one version throughout.
            study = Study(header, study.rows)
            write_whole(self.path, b"".join([study.header.model_dump_json().encode(), b"\n", *map(_line, study.rows)]))
            yield study

    def add(self, row: Row) -> None:
        append_whole(self.path, _line(row))

    def _study(self, lines: Iterator[bytes]) -> Study:
        name, first = f"'{self.path}'", next(lines, b"")
        images = first.count(b'"digest":') + first.count(b'."]')  # those looked at, and those left out with a reason
        header = parse_json(Header, first, name, "a study", megabytes=HEADER_MEGABYTES, records=images)
        rows = [parse_json(Row, line, f"Line {n} of {name}", "an attack’s record") for n, line in enumerate(lines, 2)]
        return _from_version_1(header, rows) if header.version == 1 else Study(header, rows)

    def _whole_lines(self) -> Iterator[bytes]:
        """A kill can leave the last line unfinished."""
        check_size(self.path.stat().st_size, FILE_MEGABYTES, f"'{self.path}'")
        with self.path.open("rb") as file:
            megabytes = HEADER_MEGABYTES
            while line := file.readline(megabytes * 2**20 + 1):
                check_size(len(line), megabytes, f"A line of '{self.path}'")
                if line.endswith(b"\n"):
                    yield line
                megabytes = MAX_MEGABYTES

    def _refusal(self, reason: str) -> OnepixError:
        return OnepixError(f"'{self.path.parent}' holds a run with {reason}; repeat that run, or choose another --out.")


def _line(row: Row) -> bytes:
    return row.model_dump_json(exclude_defaults=True).encode() + b"\n"


def _from_version_1(header: Header, rows: list[Row]) -> Study:
    """A censor's rejection was an answer. Outside the labs, hotspot's open settings were written as no disguise."""
    plan, optimizers = header.plan, {}
    for name, each in plan.optimizers.items():
        undisguised = isinstance(each, Hotspot) and UNDISGUISED.items() <= each.model_dump().items()
        left_open = undisguised and (plan.reality_checks or plan.shared_images_only)
        optimizers[IDS.get(name) or name] = each.model_copy(update=dict.fromkeys(UNDISGUISED)) if left_open else each
    rejections = {(model.name, FLAGGED) for model in plan.models if model.censored}
    clean = [
        each.model_copy(update={"answer": None, "status": "rejected"})
        if (each.model, each.answer) in rejections
        else each
        for each in header.clean
    ]
    rows = [row.model_copy(update={"answer": None}) if (row.model, row.answer) in rejections else row for row in rows]
    rows = [row.model_copy(update={"optimizer": IDS[row.optimizer]}) if row.optimizer in IDS else row for row in rows]
    plan = plan.model_copy(update={"optimizers": optimizers})
    return Study(Header(plan=plan, clean=clean, skipped=header.skipped), rows)


def _files(header: Header) -> list[object]:
    readable = [(clean.image, clean.digest, clean.labelled and clean.true_class) for clean in header.clean]
    return [*readable, *(skipped.image for skipped in header.skipped)]


def _same_answer(old: Clean, new: Clean) -> bool:
    return (old.label, old.labelled) == (new.label, new.labelled) and math.isclose(
        old.lead, new.lead, abs_tol=SAME_LEAD
    )
