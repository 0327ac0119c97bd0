"""Train a recogniser and write its folder."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onepix_core.arrays import Ints, Progress
from onepix_core.colour.card import ColourCard, Experiment
from onepix_core.colour.cars import Cars, CarSample, over_exposed, squashed, two_tone
from onepix_core.colour.recogniser import Recogniser, network
from onepix_core.colour.schemes import SCHEMES
from onepix_core.colour.weightings import loss_targets, loss_weights
from onepix_core.errors import OnepixError
from onepix_core.models.car_colour import CARD_FILE
from onepix_core.training.augment import augment, zoom
from onepix_core.training.loop import Loss, Scores, Task, fit
from onepix_core.training.recipes import Recipe

PEAK_RATE = 0.004
LEAST_ZOOM = 0.85
OVER_EXPOSED_EVERY = 16
NAME_WEIGHT, NAME_SMOOTHING = 2, 0.1
"""Some names in real data are wrong, and several overlap."""


def train(
    cars: Cars, experiment: Experiment, out: Path, *, device: str = "auto", on_progress: Progress | None = None
) -> Recogniser:
    """Train a recogniser into the folder `out`, unless it is there already. The validation cars steer nothing."""
    scheme = SCHEMES[experiment.scheme]
    truths = [truth for sample in cars.train for truth in sample.truths]
    if len(truths) < 2:
        raise OnepixError("Training needs at least two cars with a colour box.")
    card = ColourCard(
        experiment=experiment,
        names=tuple(sorted({sample.name for sample in cars.train if sample.name})),
        class_counts=np.bincount(scheme.classify(np.array(truths)), minlength=len(scheme.centres)).tolist(),
        data=cars.name,
        derived_labels=cars.derived,
        digest=cars.digest(),
        command=f"onepix colour train {shlex.quote(cars.name)} {experiment.options} --out {shlex.quote(out.name)}",
    )
    if (out / CARD_FILE).exists() and ((old := ColourCard.read(out)).experiment, old.digest) == (
        experiment,
        card.digest,
    ):
        return Recogniser.load(out)
    samples, rng = cars.train, np.random.default_rng(experiment.seed)
    if not experiment.as_study:
        bright = [replace(sample, name=None) for sample in over_exposed(samples[::OVER_EXPOSED_EVERY], rng)]
        samples = samples + two_tone(samples, rng) + bright
    task = Task(
        build=lambda: network(experiment, len(card.names)),
        loss=_loss(samples, experiment, card.names),
        images=len(samples),
        recipe=Recipe(experiment.epochs, PEAK_RATE, adam=True, half=True),
        seed=experiment.seed,
        fingerprint=f"{card.digest} {experiment.options}",
    )
    fit(task, out / CARD_FILE, lambda _: card, device, on_progress)
    return Recogniser.load(out)


def _loss(samples: list[CarSample], experiment: Experiment, names: tuple[str, ...]) -> Loss:
    """The loss of both heads. A car without a colour box, or without a name, teaches only the other head."""
    scheme = SCHEMES[experiment.scheme]
    images = np.stack([squashed(sample.pixels, experiment.input_size) for sample in samples])
    named = torch.tensor([names.index(sample.name) if sample.name else -1 for sample in samples])
    targets, weights = np.zeros((2, len(samples), len(scheme.centres)), np.float32)
    for row, sample in enumerate(samples):
        if len(sample.truths):
            targets[row] = loss_targets(scheme, sample.truths, experiment.soft, exact=not experiment.as_study)
            weights[row] = loss_weights(scheme, sample.truths, experiment.weights)
    usual_mass = float(targets.sum(axis=1).mean())

    def loss(scores: Scores, batch: Ints, rng: np.random.Generator) -> Tensor:
        logits = scores(augment(zoom(images[batch], rng, LEAST_ZOOM), rng, cutout=False)).cpu()
        colours, wanted = logits[:, : len(scheme.centres)], torch.from_numpy(targets[batch])
        if experiment.output == "softmax":
            total = functional.cross_entropy(colours, wanted, reduction="sum")
        else:
            cares = torch.from_numpy(weights[batch])
            total = functional.binary_cross_entropy_with_logits(colours, wanted, cares, reduction="sum")
        by_name = functional.cross_entropy(
            logits[:, len(scheme.centres) :],
            named[batch],
            ignore_index=-1,
            reduction="sum",
            label_smoothing=NAME_SMOOTHING,
        )
        return (total / usual_mass + NAME_WEIGHT * by_name) / len(batch)

    return loss
