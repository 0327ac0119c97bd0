"""`audit`: attack every image of a folder, and leave a table, the attacked images and a report."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from onepix_core.arrays import Progress
from onepix_core.attacks.settings import DEFAULT_OPTIMIZER
from onepix_core.defences.censor import images_needed
from onepix_core.defences.defend import clean_images, defend, defend_if_asked
from onepix_core.defences.table import DEFAULT_FALSE_ALARMS
from onepix_core.errors import OnepixError
from onepix_core.files import write_whole
from onepix_core.images.collection import Collection, find_images
from onepix_core.images.folder_labels import label_from_folders
from onepix_core.images.label_table import label_from_table
from onepix_core.models.class_names import as_index, is_class
from onepix_core.models.classifier import Classifier
from onepix_core.models.loading import load_model
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.reporting import spreadsheets as tables
from onepix_core.reporting.audit.findings import Finding, accuracy_in_words, findings
from onepix_core.reporting.audit.report import report_html
from onepix_core.search.threat import Threat
from onepix_core.studies import engine, executors
from onepix_core.studies.journal import Journal
from onepix_core.studies.plan import Plan
from onepix_core.studies.study import Header, Study

JOURNAL, REPORT, ATTACKS, IMAGES = "study.jsonl", "report.html", "attacks.csv", "images.csv"
DEFAULT_TABLE = "labels.csv"
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Audit:
    study: Study
    findings: list[Finding]
    """One for each model, edit setting and optimizer."""
    report: Path

    @property
    def rate(self) -> float:
        """The highest share of images fooled; with a defence, through it."""
        defended = {model.name for model in self.study.plan.models if model.defence}
        return max(finding.fooled.share for finding in self.findings if not defended or finding.model in defended)


def audit(
    model: Classifier | PathLike | Sequence[Classifier | PathLike],
    folder: PathLike,
    *,
    out: PathLike,
    csv: PathLike | None = None,
    optimizer: str | Optimizer | Sequence[str | Optimizer] = DEFAULT_OPTIMIZER,
    pixels: int | Sequence[int] = 1,
    size: int = 1,
    budget: int = 500,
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

    `folder` is flat, has a folder a class, or is a CSV of labels that lies among its images; `csv` names a table
    kept elsewhere. `model`, `optimizer`, `pixels` and `seed` take one value or a list. `workers` is the number of
    local processes, by default one a core, and `scheduler` the address of a Dask cluster to use instead.
    With `defence`, each model is attacked both without and through it. A censor is set on the folder `clean`, by
    default on the audited images if they are enough for `false_alarms`.
    `on_clean(study)` is called before the attacks, once the clean answers are known.
    """
    out = Path(out).expanduser()
    models = [each if isinstance(each, Classifier) else load_model(each) for each in _listed(model)]
    images = _collect(Path(folder).expanduser(), csv, models[0], out)
    models = [each for model in models for each in _before_and_after(model, defence, clean, false_alarms, images)]
    plan = Plan(
        models=engine.describe(models),
        edits=tuple(Threat(number, size) for number in _listed(pixels)),
        optimizers=_by_name(_listed(optimizer)),
        budget=budget,
        seeds=_listed(seed),
        target=target,
        reality_checks=True,
    )
    worker, journal = engine.make_worker(plan, models, device), Journal(out / JOURNAL)
    _check_destination(out, journal, plan)
    with executors.hire(worker, len(images.subjects), workers, scheduler) as crew:
        header = engine.look_at_images(plan, images, crew, on_progress)
        _check_counting(header, images, models[0])
        _check_something_to_attack(Study(header), folder)
        with journal.locked():
            study = journal.begin(header)
            if on_clean:
                on_clean(study)
            (out / tables.IMAGES_FOLDER).mkdir(exist_ok=True)
            for row, png in engine.missing_attacks(study, images.subjects, crew):
                write_whole(out / tables.attacked_file(row.cell), png)
                journal.add(row)
                if on_progress:
                    on_progress(len(study.rows), study.total)
            paths = {subject.name: subject.path for subject in images.subjects}
            for name, content in (
                (ATTACKS, partial(tables.attacks_csv, study)),
                (IMAGES, partial(tables.images_csv, study)),
                (REPORT, partial(report_html, study, worker, paths, images.strays)),
            ):
                if not (out / name).exists():  # a finished file may hold the user's own notes by now
                    write_whole(out / name, content())
    return Audit(study, findings(study), out / REPORT)


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple | range) else (value,)


def _before_and_after(
    model: Classifier, defence: str | None, clean: PathLike | None, false_alarms: float | None, images: Collection
) -> list[Classifier]:
    if defence == "censor" and clean is None:
        own = [model.resize(image) for image in clean_images(images.subjects)]
        if len(own) >= images_needed(DEFAULT_FALSE_ALARMS if false_alarms is None else false_alarms):
            return [model, defend(model, defence, clean=own, false_alarms=false_alarms)]
    return list(dict.fromkeys([model, defend_if_asked(model, defence, clean, false_alarms)]))


def _by_name(optimizers: Sequence[str | Optimizer]) -> dict[str, Optimizer]:
    made = dict.fromkeys(make_optimizer(each) if isinstance(each, str) else each for each in optimizers)
    if len(named := {each.name: each for each in made}) < len(made):
        raise OnepixError("An audit takes each optimizer with one set of settings.")
    return named


def _collect(folder: Path, csv: PathLike | None, model: Classifier, out: Path) -> Collection:
    table = Path(csv).expanduser() if csv else None
    if folder.is_file() and folder.suffix.lower() in (".csv", ".tsv", ".txt") and not table:
        folder, table = folder.parent, folder
    if out.resolve() == folder.resolve():
        raise OnepixError("--out must be a folder of its own, not the one that holds the images.")
    images = find_images(folder)
    if not images.subjects:
        raise OnepixError(f"'{folder}' holds no pictures.")
    table = table or next((file for file in folder.iterdir() if file.name.lower() == DEFAULT_TABLE), None)
    known = partial(is_class, model)
    return label_from_table(images, table, known) if table else label_from_folders(images, known)


def _check_destination(out: Path, journal: Journal, plan: Plan) -> None:
    if out.exists() and not out.is_dir():
        raise OnepixError(f"'{out}' is a file; --out takes a folder.")
    journal.check(plan)
    for name in () if journal.path.exists() else (REPORT, ATTACKS, IMAGES, tables.IMAGES_FOLDER):
        if (out / name).exists():
            raise OnepixError(f"'{out}' already holds {name}, which is not from this audit; choose another --out.")


def _check_counting(header: Header, images: Collection, model: Classifier) -> None:
    """Labels that count from 1 would each be taken for the next class."""
    index = {label: as_index(model, label) for label in {subject.label for subject in images.subjects} if label}
    numbered = {subject.name for subject in images.subjects if index.get(subject.label or "") is not None}
    if not numbered or 0 in index.values():
        return
    seen = [clean for clean in header.clean if clean.image in numbered and clean.model == model.name]
    one_lower = sum(clean.answer == model.labels[clean.true_class - 1] != clean.label for clean in seen)
    if len(model.labels) in index.values():
        sign = f"none is 0 and one is {len(model.labels)}"
    elif one_lower > len(seen) / 2:
        sign = f"none is 0, and the model answers one lower for {one_lower:,} of {len(seen):,} images"
    else:
        return
    raise OnepixError(f"The labels seem to count from 1 ({sign}); number the classes from 0, or give their names.")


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
