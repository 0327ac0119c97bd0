"""The two labs: the study's variants, trained and attacked; and defences, against attackers who search through them."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

from onepix_core.arrays import TitledProgress
from onepix_core.defences.defend import defend, even_sample
from onepix_core.defences.defended import Censored
from onepix_core.errors import OnepixError
from onepix_core.images.datasets import DataSet
from onepix_core.models.classifier import Classifier
from onepix_core.models.download import NotDownloaded
from onepix_core.models.loading import load_model
from onepix_core.studies.lab import trials
from onepix_core.studies.lab.bench import Bench, Measured, digest
from onepix_core.studies.lab.results import Entry, Lab, Replay, Setup, model_folder
from onepix_core.studies.rates import Rate
from onepix_core.studies.replay import replay
from onepix_core.training.loop import Diverged
from onepix_core.training.train import Training, train

NO_START = "The weights that it starts from could not be downloaded."
MILD_REACH = 96
"""Without a censor, whose threshold the attacker would use."""


def run_variants(
    data: DataSet,
    out: Path,
    variants: Sequence[str],
    *,
    seeds: int = 1,
    input_size: int | None = None,
    epochs: int | None = None,
    images: int = 300,
    budget: int = 500,
    workers: int | None = None,
    device: str = "auto",
    on_progress: TitledProgress = lambda *_: None,
) -> Lab:
    """Run again with the same `out`, it resumes, and adds any further variants or seeds."""
    trainings = [Training(data, name, input_size, epochs, seed) for seed, name in product(range(seeds), variants)]
    test = trainings[0].split("test", partial(on_progress, "Reading the images"))
    setup = Setup(
        kind="variants",
        data=data.name,
        attribute=data.attribute,
        input_size=trainings[0].side,
        epochs=epochs,
        images=images,
        budget=budget,
        digest=digest(test.images, test.classes),
    )
    bench = Bench(out, setup, test, workers, device, on_progress)
    for training in trainings:
        name, seed = training.variant, training.seed
        if any((entry.name, entry.seed) == (name, seed) and entry.accuracy.total for entry in bench.keep().entries):
            continue
        folder = model_folder(out, name, seed)
        try:
            train(training, folder, device=device, on_progress=partial(on_progress, f"Training {folder.name}"))
        except (Diverged, NotDownloaded) as error:
            problem = f"It failed to learn. {error}" if isinstance(error, Diverged) else NO_START
            bench.keep(Entry(name=name, seed=seed, accuracy=Rate(0, 0), problem=problem))
            continue
        bench.keep(bench.measure(load_model(folder), trials.for_variants(budget), name, seed).entry)
    return bench.keep()


def run_defences(
    data: DataSet,
    out: Path,
    models: Sequence[Classifier],
    defences: Sequence[str],
    *,
    images: int = 300,
    budget: int = 500,
    workers: int | None = None,
    device: str = "auto",
    on_progress: TitledProgress = lambda *_: None,
) -> Lab:
    """The first model is the plain one: it wears each defence, and its attacks are replayed on all the others."""
    plain, *others = models
    test = data.split("test", plain.resize, partial(on_progress, "Reading the images"))
    for model in models:
        if (model.labels, model.input_size) != (test.labels, plain.input_size):
            raise OnepixError(f"{model.name} must have the classes of '{data.name}', and the first model's input size.")
    clean = data.split("train", plain.resize, partial(on_progress, "Reading the images")).images
    clean = clean[even_sample(len(clean))]
    defended = [defend(plain, name, clean=clean) for name in defences]
    reach = next(
        (min(max(model.censor.threshold, 1), 255) for model in defended if isinstance(model, Censored)), MILD_REACH
    )
    setup = Setup(
        kind="defences",
        data=data.name,
        attribute=data.attribute,
        input_size=max(plain.input_size),
        images=images,
        budget=budget,
        digest=digest(test.images, test.classes, plain.predict(test.images[:images]).argmax(axis=1)),
    )
    bench, usual = Bench(out, setup, test, workers, device, on_progress), trials.for_defences(budget, reach)
    thorough = usual + trials.thorough(budget, test.images[0, ..., 0].size)
    before = bench.measure(plain, thorough, plain.name)
    bench.keep(before.entry)
    for model in (*defended, *others):
        after = bench.measure(model, usual if model.spec.defence else thorough, model.name)
        bench.keep(after.entry.model_copy(update={"replays": _replays(bench, before, after, model)}))
    return bench.keep()


def _replays(bench: Bench, before: Measured, after: Measured, model: Classifier) -> list[Replay]:
    right, replays = set(map(str, after.right)), []
    for outcome, study in zip(before.entry.outcomes, before.studies, strict=True):
        if outcome.attacker in (trials.HOTSPOT, trials.DE):
            fooled, flagged = replay(model, study, study.rows, lambda image: bench.test.images[int(image)], right)
            replays.append(Replay(attacker=outcome.attacker, edits=outcome.edits, fooled=fooled, flagged=flagged))
    return replays
