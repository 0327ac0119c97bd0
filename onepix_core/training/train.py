"""Train one variant and write a model folder."""

import hashlib
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onepix_core.arrays import Ints, Progress
from onepix_core.errors import OnepixError
from onepix_core.images.datasets import DataSet, LabelledImages
from onepix_core.images.resizing import Resize
from onepix_core.models.card import CARD_FILE, NORMALISATION, Card
from onepix_core.models.classifier import Classifier
from onepix_core.models.loading import load_model
from onepix_core.models.network import copy_module
from onepix_core.models.outputs import with_both_classes
from onepix_core.models.variants import INPUT_SIZES, Variant, find_variant
from onepix_core.training.agreement import disagreement
from onepix_core.training.augment import augment
from onepix_core.training.loop import Loss, Scores, Task, fit
from onepix_core.training.noise import with_pixels, with_squares
from onepix_core.training.recipes import Recipe, recipe_for
from onepix_core.training.start import start_from


@dataclass(frozen=True)
class Training:
    """Everything that decides the weights."""

    data: DataSet
    variant: str = "cifar-cnn"
    input_size: int | None = None
    """By default 64 for CelebA, and 32 otherwise."""
    epochs: int | None = None
    """By default the recipe's."""
    seed: int = 0

    def __post_init__(self) -> None:
        find_variant(self.variant)
        if self.side not in INPUT_SIZES:
            raise OnepixError(f"The input size must be 32, 64 or 224, not {self.side}.")

    @property
    def side(self) -> int:
        return self.input_size if self.input_size is not None else 64 if self.data.attribute else 32

    @property
    def recipe(self) -> Recipe:
        recipe = recipe_for(find_variant(self.variant))
        return replace(recipe, epochs=self.epochs or recipe.epochs)

    def split(self, name: str, on_progress: Progress | None = None) -> LabelledImages:
        return self.data.split(name, Resize((self.side, self.side)), on_progress)

    def digest(self, on_progress: Progress | None = None) -> str:
        images = self.split("train", on_progress)
        digest = hashlib.sha256(images.images.data)
        digest.update(images.classes.astype(np.int64).tobytes())
        digest.update(repr((images.labels, self.variant, self.recipe.epochs, self.seed)).encode())
        return digest.hexdigest()[:16]

    def command(self, out: Path) -> str:
        attribute = ["--attribute", self.data.attribute] if self.data.attribute else []
        settings = f"--variant {self.variant} --input-size {self.side} --epochs {self.recipe.epochs} --seed {self.seed}"
        return shlex.join(["onepix", "train", self.data.name, *attribute, *settings.split(), "--out", out.name])


def train(training: Training, out: Path, *, device: str = "auto", on_progress: Progress | None = None) -> Card:
    """Train a variant into the folder `out`, unless it is there already. The test images steer nothing."""
    variant, recipe, digest = find_variant(training.variant), training.recipe, training.digest(on_progress)
    if (out / CARD_FILE).exists() and (card := Card.read(out)).recipe == digest:
        return card
    source = load_model(variant.starts_from) if variant.starts_from else None
    data, test = training.split("train"), training.split("test", on_progress)
    mean, std = (source.spec.mean or (0,), source.spec.std or (1,)) if source else NORMALISATION
    one_logit = training.data.attribute is not None

    def build() -> nn.Module:
        body = variant.build(1 if one_logit else len(data.labels), training.side)
        if source:
            start_from(body, source, data.labels)
        return body

    def make_card(body: nn.Module) -> Card:
        card = Card(
            architecture=training.variant,
            input_size=training.side,
            one_logit=one_logit,
            mean=np.round(mean, 6).tolist(),
            std=np.round(std, 6).tolist(),
            labels=data.labels,
            data=training.data.name,
            command=training.command(out),
            train_images=len(data.images),
            test_images=len(test.images),
            accuracy=0,
            recipe=digest,
        )
        answers = Classifier.from_spec(card.spec(out.name), copy_module(body)).classify(test.images)
        return card.model_copy(update={"accuracy": float(np.mean(answers.classes == test.classes))})

    task = Task(
        build, _loss(data, variant, recipe), len(data.images), recipe, training.seed, f"{digest} {recipe}", (mean, std)
    )
    fit(task, out / CARD_FILE, make_card, device, on_progress)
    return Card.read(out)


def _loss(data: LabelledImages, variant: Variant, recipe: Recipe) -> Loss:
    def loss(scores: Scores, batch: Ints, rng: np.random.Generator) -> Tensor:
        images, classes = augment(data.images[batch], rng, cutout=recipe.cutout), data.classes[batch]
        if variant.noise == "squares":
            images = with_squares(images, rng)
        if variant.noise == "pixels":  # in one batch, so that BatchNorm cannot tell the copies apart
            images, classes = np.concatenate([images, with_pixels(images, rng)]), np.tile(classes, 2)
        logits = with_both_classes(scores(images))
        total = functional.cross_entropy(logits, torch.from_numpy(classes).to(logits.device))
        if variant.noise == "pixels":
            total = total + recipe.agreement * disagreement(*logits.chunk(2))
        return total

    return loss
