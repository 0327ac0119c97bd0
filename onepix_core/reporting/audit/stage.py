"""One study of an audit, and the folder that keeps it. The main one is followed by the sample of robust attacks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from onepix_core.errors import OnepixError
from onepix_core.files import write_whole
from onepix_core.images.collection import Collection
from onepix_core.models.classifier import Classifier
from onepix_core.reporting import spreadsheets as tables
from onepix_core.studies.journal import Journal
from onepix_core.studies.plan import Plan
from onepix_core.studies.study import Row, Study

JOURNAL, REPORT, ATTACKS, IMAGES = "study.jsonl", "report.html", "attacks.csv", "images.csv"


@dataclass
class Stage:
    plan: Plan
    out: Path
    images: int
    """The most that it will attack."""
    earlier_rows: list[Row] = field(default_factory=list)
    new_rows: list[Row] = field(default_factory=list)

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.out / JOURNAL)

    def check_destination(self) -> None:
        """Refuse a folder that holds anything else, and read the rows of an earlier run."""
        if self.out.exists() and not self.out.is_dir():
            raise OnepixError(f"'{self.out}' is a file; --out takes a folder.")
        if self.journal.path.exists():
            self.journal.check(self.plan)
            self.earlier_rows = self.journal.read().rows
            return
        for name in (REPORT, ATTACKS, IMAGES, tables.IMAGES_FOLDER):
            if (self.out / name).exists():
                raise OnepixError(
                    f"'{self.out}' already holds {name}, which is not from this audit; choose another --out."
                )

    def run(self, run_study: Callable[..., Study], models: Sequence[Classifier], images: Collection) -> Study:
        study = run_study(self.plan, models, images, self.journal, on_attack=self._save)
        for name, content in ((ATTACKS, tables.attacks_csv), (IMAGES, tables.images_csv)):
            if not (self.out / name).exists():  # a finished file may hold the user's own notes by now
                write_whole(self.out / name, content(study))
        return study

    def _save(self, row: Row, file: bytes) -> None:
        (self.out / tables.IMAGES_FOLDER).mkdir(exist_ok=True)
        write_whole(self.out / tables.attacked_file(row), file)
        self.new_rows.append(row)
