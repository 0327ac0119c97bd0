"""The study engine: look at every image, then run each attack that is still missing."""

from collections.abc import Iterator, Sequence
from operator import methodcaller
from threading import Event

from onepix_core.arrays import Progress
from onepix_core.errors import OnepixError
from onepix_core.images.collection import Collection, Skipped, Subject
from onepix_core.images.reading import read_file
from onepix_core.models.classifier import Classifier
from onepix_core.scoring.devices import check_device_name
from onepix_core.studies.executors import Crew, Job
from onepix_core.studies.plan import ModelInfo, Plan
from onepix_core.studies.study import Clean, Header, Row, Study
from onepix_core.studies.work import Worker, digest


def describe(models: Sequence[Classifier]) -> tuple[ModelInfo, ...]:
    if len({model.name for model in models}) < len(models):
        raise OnepixError("Two of the models have the same name; give each its own.")
    return tuple(ModelInfo(name=m.name, resize=m.resize, defence=m.spec.defence) for m in models)


def make_worker(plan: Plan, models: Sequence[Classifier], device: str = "auto", stop: Event | None = None) -> Worker:
    """Refuses now what would otherwise fail in the first attack, after files have been written."""
    check_device_name(device)  # whether it is there is for the crew to say, which may be on other computers
    worker = Worker(plan, {model.name: model for model in models}, device, stop)
    for model in models:
        for edits in plan.edits:
            edits.space(model.input_size)
        for optimizer in plan.optimizers.values():
            optimizer.check_can_attack(model)
        worker.target_of(model)
        model.check()
    return worker


def look_at_images(plan: Plan, images: Collection, crew: Crew, on_progress: Progress | None = None) -> Header:
    skipped = list(images.skipped)

    def jobs() -> Iterator[Job]:
        for subject in images.subjects:
            try:
                yield methodcaller("look", subject, read_file(subject.path))
            except OnepixError as error:
                skipped.append(Skipped(subject.name, str(error)))

    seen: dict[str, list[Clean]] = {}
    for done, outcome in enumerate(crew(jobs()), 1):
        if isinstance(outcome, Skipped):
            skipped.append(outcome)
        else:
            seen[outcome[0].image] = outcome
        if on_progress:
            on_progress(done, len(images.subjects))
    clean = [clean for subject in images.subjects for clean in seen.get(subject.name, [])]
    return Header(plan=plan, clean=clean, skipped=sorted(skipped))


def missing_attacks(study: Study, subjects: Sequence[Subject], crew: Crew) -> Iterator[tuple[Row, bytes]]:
    """Yields each new row with its attacked PNG, after adding it to `study`."""
    paths, done = {subject.name: subject.path for subject in subjects}, {row.cell for row in study.rows}

    def jobs() -> Iterator[Job]:
        for cell in study.cells():
            if cell not in done:
                clean, data = study.clean[cell.image, cell.model], read_file(paths[cell.image])
                if digest(data) != clean.digest:
                    raise OnepixError(f"'{cell.image}' changed while the study was running.")
                yield methodcaller("attack", cell, clean, data)

    for outcome in crew(jobs()):
        if outcome is None:
            return
        study.rows.append(outcome[0])
        yield outcome
