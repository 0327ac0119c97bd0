"""`audit`: attack every image of a folder, and leave a table, the attacked images and a report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from onepix_core.arrays import Progress
from onepix_core.errors import OnepixError
from onepix_core.files import write_whole
from onepix_core.models.classifier import Classifier
from onepix_core.models.loading import load_model
from onepix_core.optimizers.base import Optimizer
from onepix_core.reporting import spreadsheets as tables
from onepix_core.reporting.audit.findings import Finding, accuracy_in_words, findings
from onepix_core.reporting.audit.gate import judged_findings, judged_models
from onepix_core.reporting.audit.report import report_html
from onepix_core.studies.audit import (
    PathLike,
    audit_plan,
    check_labels_count_from_0,
    collect_images,
    without_and_with_defence,
)
from onepix_core.studies.engine import run_study
from onepix_core.studies.fewest import PixelsSetting
from onepix_core.studies.journal import Journal
from onepix_core.studies.plan import Plan
from onepix_core.studies.study import Row, Study

JOURNAL, REPORT, ATTACKS, IMAGES = "study.jsonl", "report.html", "attacks.csv", "images.csv"


@dataclass(frozen=True)
class Audit:
    study: Study
    findings: list[Finding]
    """One for each model, threat and optimizer."""
    report: Path

    @property
    def rate(self) -> float:
        """The highest share of images fooled; with a defence, through it.

        It is that of the fixed pixels if any were given, and otherwise that by any number of edits. For one count
        of an "auto" audit, see a finding's `within`.
        """
        models = judged_models(self.study)
        return max(finding.fooled.share for finding in judged_findings(self.findings) if finding.model in models)


def audit(
    model: Classifier | PathLike | Sequence[Classifier | PathLike],
    folder: PathLike,
    *,
    out: PathLike,
    csv: PathLike | None = None,
    optimizer: str | Optimizer | Sequence[str | Optimizer] | None = None,
    pixels: PixelsSetting | Sequence[PixelsSetting] = "auto",
    size: int = 1,
    budget: int | None = None,
    seed: int | Sequence[int] = 0,
    target: str | int | None = None,
    defence: str | None = None,
    clean: PathLike | None = None,
    false_alarms: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    on_clean: Callable[[Study], None] | None = None,
    on_progress: Progress | None = None,
) -> Audit:
    """Attack each image in `folder` that `model` gets right. Run again with the same `out`, it resumes.

    Args:
        model: A classifier, or anything that `load_model` takes. A list compares several.
        folder: Flat, with a folder a class, or a CSV of labels that lies among its images.
        out: The folder for the report, the tables and the attacked images.
        csv: A table of labels that is kept elsewhere.
        optimizer, pixels, size, budget, seed, target, device: As for `attack`. A list of optimizers, pixels or seeds
            compares them. With "auto", an optimizer and a budget left unset are chosen for each model; with fixed
            pixels they are hotspot and 500.
        defence: Attack each model both without and through this defence, by the same black-box search.
        clean, false_alarms: For the censor, as for `defend`. `clean` is a folder; by default it is the audited one, if
            that holds enough images.
        workers, scheduler: The number of local processes, by default one a core, or a Dask cluster's address.
        on_clean: Gets the study before the attacks, once the clean answers are known.
        on_progress: Called with (done, total), first for the images and then for the attacks.

    Example:
        `audit("cifar-cnn", "photos", out="audit", pixels=[1, 3]).findings[0].sentence`
    """
    out = Path(out).expanduser()
    given = [each if isinstance(each, Classifier) else load_model(each) for each in _listed(model)]
    images = collect_images(Path(folder).expanduser(), csv, given[0], out)
    models = [each for one in given for each in without_and_with_defence(one, defence, clean, false_alarms, images)]
    optimizers = None if optimizer is None else _listed(optimizer)
    plan = audit_plan(models, _listed(pixels), size, optimizers, budget, seeds=_listed(seed), target=target)
    journal = Journal(out / JOURNAL)
    _check_destination(out, journal, plan)

    def check(study: Study) -> None:
        check_labels_count_from_0(study, images, models[0])
        _check_something_to_attack(study, folder)

    def save_image(row: Row, png: bytes) -> None:
        (out / tables.IMAGES_FOLDER).mkdir(exist_ok=True)
        write_whole(out / tables.attacked_file(row.cell), png)

    study = run_study(
        plan,
        models,
        images,
        journal,
        device=device,
        workers=workers,
        scheduler=scheduler,
        check=check,
        on_start=on_clean,
        on_attack=save_image,
        on_progress=on_progress,
    )
    report = partial(report_html, models=models, images=images)
    for name, content in ((ATTACKS, tables.attacks_csv), (IMAGES, tables.images_csv), (REPORT, report)):
        if not (out / name).exists():  # a finished file may hold the user's own notes by now
            write_whole(out / name, content(study))
    return Audit(study, findings(study), out / REPORT)


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple | range) else (value,)


def _check_destination(out: Path, journal: Journal, plan: Plan) -> None:
    if out.exists() and not out.is_dir():
        raise OnepixError(f"'{out}' is a file; --out takes a folder.")
    journal.check(plan)
    for name in () if journal.path.exists() else (REPORT, ATTACKS, IMAGES, tables.IMAGES_FOLDER):
        if (out / name).exists():
            raise OnepixError(f"'{out}' already holds {name}, which is not from this audit; choose another --out.")


def _check_something_to_attack(study: Study, folder: PathLike) -> None:
    if not study.header.clean:
        image, reason = study.header.skipped[0]
        raise OnepixError(f"No image in '{folder}' can be used. The first, {image}: {reason}")
    for model in study.plan.models:
        if not any(clean.model == model.name for clean in study.attackable):
            raise OnepixError(
                "There is nothing to attack: every image is already wrong, or of the target class. "
                + accuracy_in_words(study, model.name)
            )
