"""Ours and the peers behind one call, with every success checked by the same plain pass on 8-bit images."""

import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from onepix_core import Classifier, attack

BATCH_SIZES = (1, 2, 4, 8, 16, 32, 64, 128)
PROBE_SECONDS = 2


@dataclass(frozen=True)
class Task:
    """Attack each of `examples`, which are (image, true class), with `budget` queries."""

    model: Classifier
    examples: list[tuple[np.ndarray, int]]
    pixels: int
    budget: int
    targeted: bool = False

    def target(self, index):
        """The wrong classes take turns."""
        classes = len(self.model.labels)
        return (self.examples[index][1] + 1 + index % (classes - 1)) % classes if self.targeted else None


class Attempt(NamedTuple):
    """What an attacker claims for one image."""

    image: np.ndarray
    found_at: int | None
    queries: int
    seconds: float


class Batches(NamedTuple):
    """How a peer's images reach the model. On a CPU, both the size and the memory layout change its speed."""

    size: int
    channels_last: bool

    def __str__(self):
        return f"batches of {self.size}" + ", channels-last" * self.channels_last


class Counted(nn.Module):
    """The untouched module, taking images from 0 to 1 as both peers expect, and noting each answer."""

    def __init__(self, model, channels_last=False):
        super().__init__()
        self.network, self.answers = model.network, []
        self.layout = torch.channels_last if channels_last else torch.contiguous_format
        self.eval()

    @property
    def queries(self):
        return len(self.answers)

    def forward(self, images):
        images = images.contiguous(memory_format=self.layout)
        logits = self.network.body((images - self.network.mean) / self.network.std)
        self.answers += logits.argmax(1).tolist()
        return logits


class Hotspot:
    def attempts(self, task):
        model = replace(task.model)  # a new Classifier is set up afresh, so every run pays for that
        options = {"optimizer": "hotspot", "pixels": task.pixels, "budget": task.budget, "device": "cpu"}
        for index, (image, label) in enumerate(task.examples):
            started = time.perf_counter()
            result = attack(model, image, label=label, target=task.target(index), seed=index, **options)
            yield Attempt(result.image, result.found_at, result.queries, time.perf_counter() - started)


@dataclass(frozen=True)
class Torchattacks:
    """Its OnePixel, untargeted. It attacks one image after another, however many it is given."""

    population: int
    batches: Batches

    @classmethod
    def at_best_batch(cls, task, population):
        genes = 5 * task.pixels
        population = max(1, population // genes) * genes  # as it rounds
        return cls(population, quickest_batches(task, population))

    def __str__(self):
        return f"torchattacks, population {self.population}, {self.batches}"

    def attempts(self, task):
        from torchattacks import OnePixel

        generations = -(-task.budget // self.population)  # rounded up, in its favour; the first is not a step
        for index, (image, label) in enumerate(task.examples):
            np.random.seed(index)  # noqa: NPY002 - it draws from the global generator
            module = Counted(task.model, self.batches.channels_last)
            method = OnePixel(module, task.pixels, generations - 1, self.population, self.batches.size)
            started = time.perf_counter()
            found = method(_as_tensor([image]), torch.tensor([label]))
            seconds = time.perf_counter() - started
            found_at = next((tries for tries, answer in enumerate(module.answers, 1) if answer != label), None)
            yield Attempt(_as_bytes(found)[0], found_at, module.queries, seconds)


@dataclass(frozen=True)
class SparseRs:
    """The authors' RSAttack, from `folder`, with the settings of their README and all the images in one call."""

    folder: Path
    batches: Batches

    @classmethod
    def at_best_batch(cls, task, folder):
        return cls(folder, quickest_batches(task, len(task.examples)))

    def __str__(self):
        return f"Sparse-RS, {self.batches}"

    def attempts(self, task):
        if str(self.folder) not in sys.path:
            sys.path.insert(0, str(self.folder))
        from rs_attacks import RSAttack

        module, passes = Counted(task.model, self.batches.channels_last), []

        def predict(images):
            logits = torch.cat([module(part) for part in images.split(self.batches.size)])
            passes.append((time.perf_counter(), len(images)))
            return logits

        images, labels = zip(*task.examples, strict=True)
        classes = [task.target(index) for index in range(len(images))] if task.targeted else labels
        settings = {"p_init": 0.1, "loss": "ce"} if task.targeted else {"p_init": 0.3, "loss": "margin"}
        method = RSAttack(predict, "L0", task.budget, task.pixels, targeted=task.targeted, verbose=False, **settings)
        started = time.perf_counter()
        with torch.no_grad():
            found_at, found = method.perturb(_as_tensor(images), torch.tensor(classes))
        found_at = [int(tries) or None for tries in found_at]  # it gives 0 for a failure
        queries = [tries or task.budget for tries in found_at]
        seconds = shared_seconds(started, passes, queries)
        return map(Attempt, _as_bytes(found), found_at, queries, seconds)


def shared_seconds(started, passes, queries):
    """Each image's part of a batched run: every pass is shared among the images that were in it.

    `passes` are (the clock at its end, its number of images): the clean pass, one for each query, and a last check.
    """
    clocks, counts = np.array(passes).T
    each = np.diff(clocks, prepend=started) / counts
    return (np.cumsum(each[:-1]).take(queries, mode="clip") + each[-1]).tolist()


@torch.no_grad()
def quickest_batches(task, at_once):
    """Time the untouched module in every way that suits a peer with `at_once` images to score. The ways take turns."""
    sizes = (*(size for size in BATCH_SIZES if size < at_once), at_once)
    timings = {Batches(size, channels_last): [] for size in sizes for channels_last in (False, True)}
    rounds, deadline = 0, time.perf_counter() + PROBE_SECONDS
    while rounds < 2 or time.perf_counter() < deadline:
        for batches, seconds in timings.items():
            module = Counted(task.model, batches.channels_last)
            images = _as_tensor([task.examples[0][0]] * batches.size)
            started = time.perf_counter()
            module(images)
            seconds.append((time.perf_counter() - started) / batches.size)
        rounds += 1
    return min(timings, key=lambda batches: min(timings[batches]))


def measure(attacker, task):
    """A row for each image. `found_at` is None unless a plain pass confirms the success, within the pixel limit."""
    list(attacker.attempts(replace(task, examples=task.examples[:1], budget=min(task.budget, 64))))  # to warm up
    rows = []
    for index, attempt in enumerate(list(attacker.attempts(task))):
        image, label = task.examples[index]
        answer = int(task.model.answers(attempt.image[None]).logits.argmax())
        fooled = answer == task.target(index) if task.targeted else answer != label
        within_limit = (attempt.image != image).any(axis=2).sum() <= task.pixels
        # Rounding to 8 bits can fool the model where no try did.
        found_at = (attempt.found_at or attempt.queries) if fooled and within_limit else None
        rows.append({"found_at": found_at, "queries": attempt.queries, "seconds": attempt.seconds})
    return rows


def _as_tensor(images):
    return torch.tensor(np.stack(images)).permute(0, 3, 1, 2).contiguous() / 255


def _as_bytes(images):
    return np.rint(images.numpy() * 255).astype(np.uint8).transpose(0, 2, 3, 1)
