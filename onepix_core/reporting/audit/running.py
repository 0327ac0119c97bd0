"""`audit`: attack every image of a folder, and leave a table, the attacked images and a report."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from onepix_core.arrays import Progress
from onepix_core.errors import OnepixError
from onepix_core.files import write_whole
from onepix_core.images.collection import Collection
from onepix_core.models.classifier import Classifier, check_is_classifier
from onepix_core.models.loading import load_model
from onepix_core.optimizers.base import Optimizer
from onepix_core.reporting.audit import costs
from onepix_core.reporting.audit.findings import accuracy_in_words, findings
from onepix_core.reporting.audit.method import mismatch
from onepix_core.reporting.audit.report import Report
from onepix_core.reporting.audit.result import Audit
from onepix_core.reporting.audit.stage import REPORT, Stage
from onepix_core.reporting.audit.summary import Summary
from onepix_core.studies.audit import (
    PathLike,
    audit_plan,
    check_labels_count_from_0,
    collect_images,
    upload_sample_of,
    without_and_with_defence,
)
from onepix_core.studies.calls import Tally, counted
from onepix_core.studies.engine import run_study
from onepix_core.studies.estimate import longest_seconds, most_calls, probe_calls
from onepix_core.studies.executors import local_workers, one_thread
from onepix_core.studies.fewest import PixelsSetting
from onepix_core.studies.study import Study

UPLOAD_SAMPLE, SAMPLE_FOLDER = 10, "upload-sample"


def audit(
    model: Classifier | PathLike | Sequence[Classifier | PathLike],
    folder: Any,
    *,
    out: PathLike,
    csv: PathLike | None = None,
    optimizer: str | Optimizer | Sequence[str | Optimizer] | None = None,
    pixels: PixelsSetting | Sequence[PixelsSetting] = "auto",
    size: int | Sequence[int] | None = None,
    budget: int | None = None,
    seed: int | Sequence[int] = 0,
    target: str | int | None = None,
    robust: bool = False,
    upload_sample: int = UPLOAD_SAMPLE,
    defence: str | None = None,
    clean: PathLike | None = None,
    false_alarms: float | None = None,
    max_calls: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    command: str | None = None,
    on_notice: Callable[[str], object] | None = None,
    on_stage: Callable[[str], object] = lambda _: None,
    on_clean: Callable[[Study], object] = lambda _: None,
    on_progress: Progress | None = None,
) -> Audit:
    """Attack each image that `model` gets right. Run again with the same `out`, it resumes.

    Args:
        model: A classifier, or anything that `load_model` takes. A list compares several.
        folder: Flat, with a folder a class, or a CSV of labels that lies among its images. Or the images themselves:
            paths, Pillow images, arrays or tensors, (image, label) pairs of those, or a torchvision data set.
        out: The folder for the report, the tables and the attacked images.
        csv: A table of labels that is kept elsewhere.
        optimizer, pixels, size, budget, seed, target, robust, device: As for `attack`. A list of optimizers, pixels,
            sizes or seeds compares them. With fixed pixels and no `robust`, the budget is 500 by default.
        upload_sample: Without `robust`, this many images, drawn by the seed, get a robust attack too.
        defence: Attack each model both without and through this defence, by the same black-box search.
        clean, false_alarms: For the censor, as for `defend`. `clean` is a folder; by default it is the audited one, if
            that holds enough images.
        max_calls: For a model that is a function: refuse to start if more images than this could be sent to it.
        workers, scheduler: The number of local processes, by default one a core, or a Dask cluster's address.
        command: What started the audit, for the report. By default it gives this call.
        on_notice: Gets sentences for the user: first the most calls and the time to expect, and last the calls made.
        on_stage, on_progress: Get the title of each stage, and then (done, total) within it.
        on_clean: Gets the study before the attacks, once the clean answers are known.

    Example:
        `audit("cifar-cnn", "photos", out="audit", pixels=[1, 3]).findings[0].sentence`
    """
    command = command or _as_call(locals())
    out = Path(out).expanduser()
    if upload_sample < 0:
        raise OnepixError(f"upload_sample should be 0 or more, not {upload_sample}.")
    with TemporaryDirectory(prefix="onepix-") as scratch, Tally() as tally:
        given = [counted(_opened(each)) for each in _listed(model)]
        if not given:
            raise OnepixError("No model was given.")
        images = collect_images(folder, csv, given[0], out, Path(scratch))
        models = [each for one in given for each in without_and_with_defence(one, defence, clean, false_alarms, images)]
        optimizers, seeds = None if optimizer is None else _listed(optimizer), _listed(seed)
        plan_of = partial(audit_plan, models, budget=budget, target=target)
        sizes = None if size is None else _listed(size)
        main = Stage(plan_of(_listed(pixels), sizes, optimizers, robust=robust, seeds=seeds), out, len(images.subjects))
        stages = [main]
        if upload_sample and not robust:
            plan = plan_of(["auto"], None, optimizers and optimizers[:1], robust=True, seeds=seeds[:1])
            stages.append(Stage(plan, out / SAMPLE_FOLDER, min(upload_sample, main.images)))
        for stage in stages:
            stage.check_destination()
        warning = mismatch(models, images)
        most = _most_calls(stages, models, max_calls)
        if on_notice:
            for sentence in filter(None, (warning, costs.most_calls_in_words(most) if most else "")):
                on_notice(sentence)
            on_notice(_time(stages, models, images, device, workers, scheduler))

        def check(study: Study) -> None:
            check_labels_count_from_0(study, images, models[0])
            _check_something_to_attack(study)

        def start(study: Study) -> None:
            on_clean(study)
            on_stage("Attacking")

        run = partial(
            run_study, device=device, workers=workers, scheduler=scheduler, on_calls=tally.add, on_progress=on_progress
        )
        on_stage("Reading the images")
        study = main.run(partial(run, check=check, on_start=start), models, images)
        found = findings(study)
        uploads = found if robust else []
        for stage in stages[1:]:
            on_stage("Attacking a sample, to survive an upload")
            uploads = findings(stage.run(run, models, upload_sample_of(study, images, upload_sample)))

        def calls_in_words() -> str:
            tries = sum(row.queries for stage in stages for row in stage.new_rows if row.calls)
            earlier = sum(row.calls for stage in stages for row in stage.earlier_rows)
            return costs.calls_in_words(tally.calls, tries, earlier) if most else ""

        report = Report(Summary(study, found, uploads, warning), models, images, command)
        first_page = report.first_page()
        if not (out / REPORT).exists():  # a finished file may hold the user's own notes by now
            write_whole(out / REPORT, report.whole(first_page, calls_in_words))
        if on_notice and most:
            on_notice(calls_in_words())
        return Audit(study, found, uploads, tally.calls if most else None, out / REPORT, first_page)


def _listed(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple | range) else (value,)


def _opened(model: Any) -> Classifier:
    opened: Classifier = load_model(model) if isinstance(model, str | os.PathLike) else model
    check_is_classifier(opened)
    return opened


def _as_call(arguments: dict[str, Any]) -> str:
    """The call in Python, without the options that were left as they are."""
    model, folder = arguments.pop("model"), arguments.pop("folder")
    images = repr(os.fspath(folder)) if isinstance(folder, str | os.PathLike) else f"<{type(folder).__name__}>"
    defaults = audit.__kwdefaults__ or {}
    options = (
        f"{name}={os.fspath(value) if isinstance(value, os.PathLike) else value!r}"
        for name, value in arguments.items()
        if not name.startswith("on_") and value != defaults.get(name)
    )
    return f"audit({model!r}, {images}, {', '.join(options)})"


def _most_calls(stages: Sequence[Stage], models: Sequence[Classifier], limit: int | None) -> int:
    most = probe_calls(models) + sum(most_calls(each.plan, models, each.images, each.earlier_rows) for each in stages)
    if limit is not None and most > limit:
        raise OnepixError(
            f"This audit could make {most:,} calls, and --max-calls is {limit:,}; "
            "give it fewer images, a smaller --budget or a smaller --upload-sample."
        )
    return most


def _time(
    stages: Sequence[Stage],
    models: Sequence[Classifier],
    images: Collection,
    device: str,
    workers: int | None,
    scheduler: str | None,
) -> str:
    device = "cpu" if scheduler else device  # only the cluster need have it
    with one_thread():
        seconds = sum(longest_seconds(s.plan, models, images, s.images, s.earlier_rows, device) for s in stages)
    return costs.time_in_words(seconds, 0 if scheduler else local_workers(models, device, stages[0].images, workers))


def _check_something_to_attack(study: Study) -> None:
    if not study.header.clean:
        image, reason = study.header.skipped[0]
        raise OnepixError(f"No image can be used. The first, {image}: {reason}")
    for model in study.plan.models:
        if not any(clean.model == model.name for clean in study.attackable):
            raise OnepixError(
                "There is nothing to attack: every image is already wrong, or of the target class. "
                + accuracy_in_words(study, model.name)
            )
