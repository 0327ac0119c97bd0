"""`run_study`: classify every clean image, then run each attack of the plan that is still missing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import takewhile
from operator import methodcaller
from threading import Event
from typing import Any

from onepix_core.arrays import Progress
from onepix_core.errors import OnepixError
from onepix_core.images.collection import Collection, Skipped
from onepix_core.images.reading import read_file
from onepix_core.models.classifier import Classifier
from onepix_core.studies.calls import calls_in_this_thread, is_counted
from onepix_core.studies.executors import Executor, Job, open_executor
from onepix_core.studies.journal import Journal
from onepix_core.studies.plan import Plan
from onepix_core.studies.statistics import grouped
from onepix_core.studies.study import Clean, Header, Row, Study
from onepix_core.studies.work import Worker, digest

ASKED_AGAIN = 16
"""On resuming, a model whose calls are counted sees this many clean images again, to show that it is the same."""


def run_study(
    plan: Plan,
    models: Sequence[Classifier],
    images: Collection,
    journal: Journal | None = None,
    *,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    stop: Event | None = None,
    pause: Callable[[], None] = lambda: None,
    check: Callable[[Study], object] = lambda _: None,
    on_start: Callable[[Study], object] | None = None,
    on_attack: Callable[[Row, bytes], object] = lambda *_: None,
    on_calls: Callable[[int], object] = lambda _: None,
    on_progress: Progress | None = None,
) -> Study:
    """Run every attack of `plan` on the images that its models get right.

    Args:
        journal: Keeps each row on disk. If it holds a part of the same study, only the rest is run.
        workers, scheduler: The number of local processes, by default one a core, or a Dask cluster's address.
        stop, pause: With `stop`, it runs in this thread, and returns the study so far once that is set. `pause` is
            called between batches, where it may wait for other work.
        check: Sees the clean answers before anything is written, and may raise.
        on_start: Gets the study before the attacks. Its `rows` then grow.
        on_attack: Gets each new row and its attacked file, before the journal does.
        on_calls: Gets the calls that each job made to `counted` models, even if it failed.
        on_progress: Called with (done, total), first for the images and then for the attacks.

    Example:
        `run_study(Plan.of(models, threats=[(3, 1)], optimizers={"de": de}, budget=500), models, find_images(folder))`
    """
    worker = Worker(plan, {model.name: model for model in models}, device, stop, pause)
    on_progress = on_progress or (lambda *_: None)
    worker.check()
    with ExitStack() as stack:
        executor = stack.enter_context(open_executor(worker, len(images.subjects), workers, scheduler))
        execute = partial(_run_until_an_error, executor, on_calls)
        stored = journal.header() if journal and any(map(is_counted, models)) else None
        study = Study(_classify(plan, images, stored.clean if stored else [], execute, on_progress))
        check(study)
        if journal:
            study = stack.enter_context(journal.open(study.header))
        if on_start:
            on_start(study)
        for row, png in filter(None, execute(_missing_attacks(study, images))):
            on_attack(row, png)
            if journal:
                journal.add(row)
            study.rows.append(row)
            on_progress(len(study.rows), study.total)
    return study


def _run_until_an_error(execute: Executor, on_calls: Callable[[int], object], jobs: Iterable[Job]) -> Iterator[Any]:
    """After an error no job starts, but those under way finish and are kept: their calls may have been paid for."""
    errors: list[OnepixError] = []
    for outcome, calls in execute(partial(_outcome_and_calls, job) for job in takewhile(lambda _: not errors, jobs)):
        on_calls(calls)
        if isinstance(outcome, OnepixError):
            errors.append(outcome)
        else:
            yield outcome
    if errors:
        raise errors[0]


def _outcome_and_calls(job: Job, worker: Worker) -> tuple[Any, int]:
    before = calls_in_this_thread()
    try:
        outcome = job(worker)
    except OnepixError as error:
        outcome = error
    return outcome, calls_in_this_thread() - before


def _classify(plan: Plan, images: Collection, stored: list[Clean], execute: Executor, on_progress: Progress) -> Header:
    skipped = list(images.skipped)
    known = dict(list(grouped(stored, lambda clean: clean.image).items())[ASKED_AGAIN:])

    def jobs() -> Iterator[Job]:
        for subject in images.subjects:
            try:
                yield methodcaller("classify", subject, read_file(subject.path), known.get(subject.name))
            except OnepixError as error:
                skipped.append(Skipped(subject.name, str(error)))

    seen: dict[str, list[Clean]] = {}
    for done, answers in enumerate(execute(jobs()), 1):
        if isinstance(answers, Skipped):
            skipped.append(answers)
        else:
            seen[answers[0].image] = answers
        on_progress(done, len(images.subjects))
    clean = [clean for subject in images.subjects for clean in seen.get(subject.name, [])]
    return Header(plan=plan, clean=clean, skipped=sorted(skipped))


def _missing_attacks(study: Study, images: Collection) -> Iterator[Job]:
    paths, done = {subject.name: subject.path for subject in images.subjects}, {row.cell for row in study.rows}
    for cell in study.cells():
        if cell not in done:
            clean, data = study.clean[cell.image, cell.model], read_file(paths[cell.image])
            if digest(data) != clean.digest:
                raise OnepixError(f"'{cell.image}' changed while the study was running.")
            yield methodcaller("attack", cell, clean, data)
