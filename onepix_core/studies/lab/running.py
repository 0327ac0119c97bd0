"""The two labs: the study's variants, trained and attacked; and defences, against attackers who search through them."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

from onepix_core.arrays import TitledProgress
from onepix_core.defences.defend import MOST_CLEAN, defend
from onepix_core.defences.defended import Censored
from onepix_core.errors import OnepixError
from onepix_core.images.datasets import DataSet
from onepix_core.models.classifier import Classifier
from onepix_core.models.download import NotDownloaded
from onepix_core.models.loading import load_model
from onepix_core.studies.lab import attackers
from onepix_core.studies.lab.folder import LabFolder, digest
from onepix_core.studies.lab.results import Entry, Lab, Problem, Setup, model_folder
from onepix_core.studies.rates import Rate
from onepix_core.training.loop import Diverged
from onepix_core.training.train import Training, train

MILD_REACH = 96
"""How far the mild attacker moves a colour, where there is no censor whose threshold it could use."""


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
    folder = LabFolder(out, setup, test, workers, device, on_progress)
    for training in trainings:
        name, seed = training.variant, training.seed
        if any((entry.name, entry.seed) == (name, seed) and entry.accuracy.total for entry in folder.keep().entries):
            continue
        trained = model_folder(out, name, seed)
        try:
            train(training, trained, device=device, on_progress=partial(on_progress, f"Training {trained.name}"))
        except (Diverged, NotDownloaded) as error:
            problem: Problem = "diverged" if isinstance(error, Diverged) else "no-weights"
            folder.keep(Entry(name=name, seed=seed, accuracy=Rate(0, 0), problem=problem))
        else:
            folder.measure(load_model(trained), attackers.for_variants(budget), name, seed)
    return folder.keep()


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
    """The first model is the plain one: it gets each defence, and its attacks are replayed on all the others."""
    plain, *others = models
    test = data.split("test", plain.resize, partial(on_progress, "Reading the images"))
    for model in models:
        if (model.labels, model.input_size) != (test.labels, plain.input_size):
            raise OnepixError(f"{model.name} must have the classes of '{data.name}', and the first model's input size.")
    clean = data.split("train", plain.resize, partial(on_progress, "Reading the images"), MOST_CLEAN).images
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
    folder, usual = LabFolder(out, setup, test, workers, device, on_progress), attackers.for_defences(budget, reach)
    thorough = usual + attackers.thorough(budget, math.prod(plain.input_size))
    before = folder.measure(plain, thorough, plain.name)
    replayed = [study for study in before if study.plan.optimizers.keys() & {attackers.HOTSPOT, attackers.DE}]
    for model in (*defended, *others):
        folder.measure(model, usual if model.spec.defence else thorough, model.name, replayed=replayed)
    return folder.keep()
