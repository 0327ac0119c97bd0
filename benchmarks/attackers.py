"""Ours and the peers behind one call, with every success checked by the same plain pass on 8-bit images."""

import math
import time
import warnings
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import nn

from onepix_core import Classifier, attack

warnings.filterwarnings("ignore", module="cma|art")


@dataclass(frozen=True)
class Task:
    model: Classifier
    image: np.ndarray
    label: int
    pixels: int
    size: int
    budget: int
    seed: int
    target: int | None = None


class Counted(nn.Module):
    """The untouched module, taking images from 0 to 1 as both libraries expect."""

    def __init__(self, model):
        super().__init__()
        self.network, self.queries = model.network, 0

    def forward(self, images):
        self.queries += len(images)
        return self.network.body((images - self.network.mean) / self.network.std)


@dataclass(frozen=True)
class Ours:
    optimizer: str
    untouched: bool = False
    """Score on the plain module alone, as Sparse-RS was published."""

    def search(self, task):
        model = task.model
        if self.untouched:
            model = Classifier.from_function(model.forward, input_size=model.input_size, labels=model.labels)
        options = {key: getattr(task, key) for key in ("label", "pixels", "size", "budget", "seed", "target")}
        result = attack(model, task.image, optimizer=self.optimizer, device="cpu", **options)
        return result.image, result.queries


@dataclass(frozen=True)
class Torchattacks:
    population: int
    batch: int = field(default=128, repr=False)

    def search(self, task):
        from torchattacks import OnePixel

        module, genes = Counted(task.model).eval(), 5 * task.pixels
        steps = task.budget // (max(1, self.population // genes) * genes) - 1
        found = OnePixel(module, task.pixels, steps, self.population, self.batch)(
            _as_tensor(task.image), torch.tensor([task.label])
        )
        return _as_bytes(found.numpy()), module.queries


@dataclass(frozen=True)
class Art:
    strategy: str
    starts: int = 1

    def search(self, task):
        from art.attacks.evasion import PixelAttack
        from art.estimators.classification import PyTorchClassifier

        module, genes, start = Counted(task.model).eval(), 5 * task.pixels, _as_tensor(task.image).numpy()
        estimator = PyTorchClassifier(
            nn.Sequential(module, nn.Softmax(1)),
            nn.NLLLoss(),
            start.shape[1:],
            len(task.model.labels),
            clip_values=(0, 1),
            device_type="cpu",
        )
        if self.strategy == "DE":
            steps = task.budget // (max(1, 400 // genes) * genes) - 1
        else:
            steps = task.budget // self.starts // (4 + int(3 * math.log(genes)))
        for _ in range(self.starts):
            method = PixelAttack(estimator, th=task.pixels, es=int(self.strategy == "DE"), max_iter=steps)
            found = _as_bytes(method.generate(start, np.eye(len(task.model.labels))[[task.label]]))
            if not np.array_equal(found, task.image):
                break
        return found, module.queries


def measure(attacker, task):
    np.random.seed(task.seed)  # noqa: NPY002 - both libraries draw from the global generator
    started = time.perf_counter()
    image, queries = attacker.search(task)
    seconds = time.perf_counter() - started
    answer = int(task.model.logits(image[None]).argmax())
    within_limit = (image != task.image).any(axis=2).sum() <= task.pixels * task.size**2
    fooled = answer != task.label if task.target is None else answer == task.target
    return {"success": bool(fooled and within_limit), "queries": queries, "seconds": seconds}


def _as_tensor(image):
    return torch.tensor(image).permute(2, 0, 1)[None].contiguous() / 255


def _as_bytes(batch):
    return np.rint(batch[0] * 255).astype(np.uint8).transpose(1, 2, 0)
