"""Keep a study on disk as it runs, so that after a kill at any moment the same command goes on."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from onepix_core.errors import OnepixError
from onepix_core.studies.plan import Plan
from onepix_core.studies.study import Clean, Header, Row, Study
from onepix_core.writing import locked, write_whole

SAME_LEAD = 1e-3
"""Rounding moves a margin far less than this, and other weights or preprocessing far more."""


@dataclass(frozen=True)
class Journal:
    path: Path

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.path)

    def read(self) -> Study:
        return Study.from_lines(self._whole_lines())

    def check(self, plan: Plan) -> None:
        if self.path.exists() and (setting := Study.from_lines(self._whole_lines()[:1]).plan.difference(plan)):
            raise self._refusal(f"other settings ({setting})")

    def begin(self, header: Header) -> Study:
        """A new study, or the stored one if it has the same plan, images and models."""
        self.check(header.plan)
        if not self.path.exists():
            write_whole(self.path, header.model_dump_json().encode() + b"\n")
        lines = self._whole_lines()
        study = Study.from_lines(lines)
        if _files(study.header) != _files(header):
            raise self._refusal("other images or labels")
        if not all(map(_same_answer, study.header.clean, header.clean)):
            raise self._refusal("a model that answers differently")
        with self.path.open("r+b") as file:
            file.truncate(sum(len(line) + 1 for line in lines))
        return study

    def add(self, row: Row) -> None:
        with self.path.open("ab") as file:
            file.write(row.model_dump_json(exclude_defaults=True).encode() + b"\n")

    def _whole_lines(self) -> list[bytes]:
        """A kill can leave the last line unfinished."""
        return self.path.read_bytes().split(b"\n")[:-1]

    def _refusal(self, reason: str) -> OnepixError:
        return OnepixError(f"'{self.path.parent}' holds a run with {reason}; repeat that run, or choose another --out.")


def _files(header: Header) -> list[object]:
    readable = [(clean.image, clean.digest, clean.labelled and clean.true_class) for clean in header.clean]
    return [*readable, *(skipped.image for skipped in header.skipped)]


def _same_answer(old: Clean, new: Clean) -> bool:
    return (old.label, old.labelled) == (new.label, new.labelled) and math.isclose(
        old.lead, new.lead, abs_tol=SAME_LEAD
    )
