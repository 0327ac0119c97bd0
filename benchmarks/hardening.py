"""Models before and after `onepix harden`, on more images or other attacks than its report has.

Usage: python -m benchmarks.hardening squares CIFAR_FOLDER MODEL...
       python -m benchmarks.hardening cars CARS_FOLDER BEFORE.safetensors AFTER.safetensors
"""

import math
import sys
from statistics import geometric_mean, median_low

import numpy as np

from benchmarks.cars_resnet import SIDE
from benchmarks.data import CIFAR_MEASURING, cifar
from onepix_core import attack, load_model
from onepix_core.images.datasets import DataSet
from onepix_core.images.resizing import Resize
from onepix_core.studies.rates import Rate

SEARCHES = ("hotspot", "guided")
BUDGET, CIFAR_IMAGES, CARS = 500, 100, 45


def squares(data, *names):
    """Three 2×2 squares, on CIFAR-10 test images that steered no choice."""
    for name in names:
        model = load_model(name)
        wins = [
            [attack(model, image, optimizer=search, pixels=3, size=2, budget=BUDGET).success for search in SEARCHES]
            for image, _ in cifar(model, data, CIFAR_MEASURING, CIFAR_IMAGES)
        ]
        each = ", ".join(f"{search} {sum(won)}" for search, won in zip(SEARCHES, zip(*wins, strict=True), strict=True))
        print(f"{name}: fooled on {Rate(sum(map(any, wins)), len(wins))} by either; {each}", flush=True)


def cars(data, *weights):
    """The fewest pixels of either search, on the last validation cars that every model gets right."""
    test, imagenet = DataSet(data).split("test", Resize((SIDE, SIDE))), load_model("resnet18").spec
    stated = {"labels": test.labels, "input_size": SIDE, "mean": imagenet.mean, "std": imagenet.std}
    models = [load_model("timm:resnet18", weights=file, **stated) for file in weights]
    right = [model.classify(test.images).classes == test.classes for model in models]
    for file, model, its_right in zip(weights, models, right, strict=True):
        needed = [_fewest(model, image) for image in test.images[np.all(right, axis=0)][-CARS:]]
        print(
            f"{file}: {its_right.mean():.1%} right; median {median_low(needed)} pixels, "
            f"geometric mean {geometric_mean(needed):.1f}",
            flush=True,
        )


def _fewest(model, image):
    results = (attack(model, image, optimizer=search, pixels="auto", budget=BUDGET) for search in SEARCHES)
    return min(len(result.edits) if result.success else math.inf for result in results)


if __name__ == "__main__":
    {"squares": squares, "cars": cars}[sys.argv[1]](*sys.argv[2:])
