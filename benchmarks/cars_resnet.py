"""Fine-tune ImageNet's ResNet-18 on a folder a class at 64 px, as a user's own model to harden.

Usage: python -m benchmarks.cars_resnet FOLDER WEIGHTS.safetensors
"""

import sys

import torch
from safetensors.torch import save_model
from torch.nn import functional

from onepix_core import load_model
from onepix_core.images.datasets import DataSet
from onepix_core.images.resizing import Resize
from onepix_core.models.network import copy_module
from onepix_core.training.augment import augment
from onepix_core.training.loop import Task, run_epochs
from onepix_core.training.recipes import Recipe

SIDE = 64
RECIPE = Recipe(2, 0.001, adam=True)


def main(folder, weights):
    source, data = load_model("resnet18"), DataSet(folder).split("train", Resize((SIDE, SIDE)))
    torch.manual_seed(0)
    body = copy_module(source.network.body).requires_grad_(True)
    body.reset_classifier(len(data.labels))

    def loss(scores, batch, rng):
        logits = scores(augment(data.images[batch], rng, cutout=False))
        return functional.cross_entropy(logits, torch.from_numpy(data.classes[batch]))

    task = Task(lambda: body, loss, len(data.images), RECIPE, 0, "", (source.spec.mean, source.spec.std))
    run_epochs(body, task, "cpu", None, None)
    save_model(body, weights)
    print("--labels", ",".join(data.labels))


if __name__ == "__main__":
    main(*sys.argv[1:])
