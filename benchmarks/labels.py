"""A model that gives only a label: `boundary` against Foolbox's PointwiseAttack, at equal queries.

See docs/performance.md. Finished runs are kept in --out, so it resumes after a kill. Empty that folder to measure
afresh.
"""

import argparse
from contextlib import suppress
from itertools import compress
from pathlib import Path
from statistics import geometric_mean, mean, median

import numpy as np
import torch

from benchmarks import data, runs
from onepix_core import Classifier, attack, load_model

START_STEPS = (30, 100, 300, 600)
"""For the salt-and-pepper attack that gives Pointwise its start. Its default, 1,000, would be the whole budget."""


class OutOfQueries(Exception):
    pass


class Meter:
    """A model's labels for changed copies of one image. It counts the queries, and keeps the fewest pixels that fooled.

    An image that was asked about before is free, so waiting for the rest of a batch costs nothing.
    """

    def __init__(self, image, label, budget):
        self.image, self.label, self.left = image, label, budget
        self.known = {image.tobytes(): label}
        self.fewest = image[..., 0].size  # what a failure counts as

    @property
    def is_open(self):
        return self.left > 0 and self.fewest > 1

    def wants(self, image):
        return self.is_open and image.tobytes() not in self.known

    def note(self, image, answer):
        self.known[image.tobytes()], self.left = answer, self.left - 1
        if answer != self.label:
            self.fewest = min(self.fewest, int((image != self.image).any(axis=2).sum()))

    def answer(self, image):
        """Once the queries are spent, nothing new fools the model."""
        return self.known.get(image.tobytes(), self.label)


class Metered(torch.nn.Module):
    """The module that Foolbox attacks: a one-hot answer for each image of a batch, through that image's meter."""

    def __init__(self, model, meters):
        super().__init__()
        self.model, self.meters = model, meters

    def forward(self, inputs):
        if not any(meter.is_open for meter in self.meters):
            raise OutOfQueries
        images = (255 * inputs).round().permute(0, 2, 3, 1).contiguous().numpy().astype(np.uint8)
        pairs = list(zip(self.meters, images, strict=True))
        new = [(meter, image) for meter, image in pairs if meter.wants(image)]
        for (meter, image), answer in zip(new, self.model.classify([each for _, each in new]).classes, strict=True):
            meter.note(image, int(answer))
        return torch.eye(len(self.model.labels))[[meter.answer(image) for meter, image in pairs]]


def pointwise(model, examples, budget, steps):
    """Batched, and started again until the queries are spent. Its last stage, which only softens colours, is off."""
    import foolbox

    def batch(meters):
        peer = foolbox.PyTorchModel(Metered(model, meters).eval(), bounds=(0, 1), device="cpu")
        inputs = torch.tensor(np.stack([meter.image for meter in meters])).permute(0, 3, 1, 2).contiguous() / 255
        return peer, inputs, torch.tensor([meter.label for meter in meters])

    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002 (Foolbox draws from the global generator)
    meters = [Meter(image, label, budget) for image, label in examples]
    while going := [meter for meter in meters if meter.is_open]:
        with suppress(OutOfQueries):
            peer, inputs, labels = batch(going)
            starts = foolbox.attacks.SaltAndPepperNoiseAttack(steps=steps).run(peer, inputs, labels)
            if (started := peer(starts).argmax(dim=1) != labels).any():
                peer, inputs, labels = batch(list(compress(going, started)))
                search = foolbox.attacks.PointwiseAttack(l2_binary_search=False)
                search.run(peer, inputs, labels, starting_points=starts[started])
    return [meter.fewest for meter in meters]


def label_only(model):
    def labels(images):
        return model.answers(images).classes

    return Classifier.from_function(labels, input_size=model.input_size, labels=model.labels, outputs="label")


def ours(model, examples, budget):
    results = (attack(model, image, pixels="auto", budget=budget, label=label) for image, label in examples)
    return [result.changed_pixels if result.success else result.original[..., 0].size for result in results]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="CIFAR-10")
    parser.add_argument("--images", type=int, default=50)
    parser.add_argument("--tuning-images", type=int, default=10, help="on which Pointwise's start is chosen")
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--out", type=Path, default=runs.OUT)
    options = parser.parse_args()
    model, budget = load_model("cifar-cnn"), options.budget
    kept = runs.Kept(options.out / f"labels-{options.images}-{options.tuning_images}x{budget}.json")

    tuning = data.cifar(model, options.data, data.CIFAR_TUNING, options.tuning_images)
    tuned = {
        steps: geometric_mean(kept.get(f"tuning {steps}", pointwise, model, tuning, budget, steps))
        for steps in START_STEPS
    }
    steps = min(tuned, key=tuned.get)
    print("Pointwise's pixels on the tuning images, by steps:", {each: round(tuned[each], 1) for each in tuned})

    examples = data.cifar(model, options.data, data.CIFAR_MEASURING, options.images)
    counts = {
        f"Pointwise, {steps} steps to start": kept.get(f"peer {steps}", pointwise, model, examples, budget, steps),
        "`boundary`": kept.get("boundary", ours, label_only(model), examples, budget),
    }
    print("| Search | Pixels, geometric mean | Mean | Median | Fooled by 1 pixel | By up to 3 | By up to 10 |")
    print("|" + "---|" * 7)
    for name, pixels in counts.items():
        within = " | ".join(str(sum(count <= most for count in pixels)) for most in (1, 3, 10))
        print(f"| {name} | {geometric_mean(pixels):.2f} | {mean(pixels):.1f} | {median(pixels):g} | {within} |")


if __name__ == "__main__":
    main()
