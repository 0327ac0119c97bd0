"""Fine-tune a copy of any trained network, against attacks or under the masks."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from onepix_core.arrays import Ints, Pixels, Progress, is_small
from onepix_core.images.masks import PAIRS, under_masks
from onepix_core.models.answers import Answers
from onepix_core.models.classifier import Classifier
from onepix_core.models.network import Network, copy_module
from onepix_core.scoring.devices import choose_device
from onepix_core.scoring.scorer import Scorer
from onepix_core.training.agreement import disagreement
from onepix_core.training.augment import augment
from onepix_core.training.checkpoint import Checkpoint
from onepix_core.training.found_edits import with_found_edits
from onepix_core.training.loop import Diverged, Loss, Scores, Task, run_epochs
from onepix_core.training.noise import with_stray_edits
from onepix_core.training.recipes import Recipe

TUNING = Recipe(1, 0.007, clip=5, agreement=0.7, tuning=True)
LIKE_THE_OLD_MODEL = 0.5
"""The weight of the difference from the scores that the old model gives the clean image."""
MASKS_AGREEMENT = 2.5
"""The weight of the difference between an image's scores under two pairs of masks. A proof needs them all to agree."""
SMALL_SAMPLE, LARGE_SAMPLE = 32, 16
LEAST_TIMED_STEPS, MOST_TIMED_STEPS = 4, 100


def images_a_step(model: Classifier) -> int:
    return SMALL_SAMPLE if is_small(model.input_size) else LARGE_SAMPLE


@dataclass(frozen=True)
class Tuning:
    """Everything that decides the new weights."""

    model: Classifier
    images: Pixels
    """(n, h, w, 3), at the model's input size."""
    classes: Ints
    steps: int
    seed: int = 0
    masks: bool = False
    """Train under the masks, and not against edits."""

    def run(self, device: str, checkpoint: Checkpoint | None = None, on_progress: Progress | None = None) -> nn.Module:
        """The tuned copy of the model's `network.body`."""
        source = self.model.network
        assert source, "harden() refuses a model without gradients"
        recipe = replace(TUNING, epochs=self.steps, sample=images_a_step(self.model))
        mean, std = (tuple(values.flatten().tolist()) for values in (source.mean, source.std))
        network = copy_module(source).requires_grad_(True)
        quick = _takes_channels_last(source, self.images[:2])
        task = Task(lambda: network, self._loss(device), len(self.images), recipe, self.seed, "", (mean, std), quick)
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
            run_epochs(network, task, choose_device(device), checkpoint, on_progress)
        if not all(tensor.isfinite().all() for tensor in network.parameters()):
            raise Diverged("The training diverged; try another seed.")
        network.to(memory_format=torch.contiguous_format)
        return network.get_submodule("body")

    def seconds_a_step(self, device: str, timing_seconds: float) -> float:
        """Timed on copies that are thrown away: for about `timing_seconds` if a few steps take less than that."""
        first = self._median_step(device, LEAST_TIMED_STEPS)
        steps = min(MOST_TIMED_STEPS, int(timing_seconds / first))
        return self._median_step(device, steps) if steps > LEAST_TIMED_STEPS else first

    def _median_step(self, device: str, steps: int) -> float:
        times: list[float] = []
        replace(self, steps=steps).run(device, on_progress=lambda *_: times.append(time.perf_counter()))
        return median(later - earlier for earlier, later in pairwise(times))

    def _loss(self, device: str) -> Loss:
        """The copy sees two views of each image. It should get both right, and give both the same scores.

        Agreeing with itself alone would cost a short training much accuracy, so it is also held near the old model.
        """
        old_model = Scorer(self.model, self.images[0], len(self.images), device, windows=False)

        def loss(scores: Scores, batch: Ints, rng: np.random.Generator) -> Tensor:
            # No mirrors: to a model of digits or road signs, a mirrored image is another class.
            clean = augment(self.images[batch], rng, cutout=False, mirror=False)
            classes = torch.from_numpy(self.classes[batch])
            views = _under_two_pairs(clean, rng) if self.masks else _clean_and_attacked(clean, classes, scores, rng)
            logits = scores(views)
            old_logits = torch.from_numpy(Answers.joined(old_model(clean)).logits).to(logits)
            return (
                functional.cross_entropy(logits, classes.to(logits.device).repeat(2))
                + LIKE_THE_OLD_MODEL * disagreement(old_logits.repeat(2, 1), logits)
                + (MASKS_AGREEMENT if self.masks else TUNING.agreement) * disagreement(*logits.chunk(2))
            )

        return loss


def _clean_and_attacked(images: Pixels, classes: Tensor, scores: Scores, rng: np.random.Generator) -> Pixels:
    """(2n, h, w, 3): the images, and then half of them with random edits and half with those that hurt most."""
    half = len(images) // 2
    found = with_found_edits(images[half:], classes[half:], scores, rng)
    return np.concatenate([images, with_stray_edits(images[:half], rng), found])


def _under_two_pairs(images: Pixels, rng: np.random.Generator) -> Pixels:
    """(2n, h, w, 3): each image under a random pair of masks, and then each under another."""
    pairs = np.array([rng.choice(len(PAIRS), 2, replace=False) for _ in images])
    return np.array(
        [under_masks(image[None], PAIRS[pair])[0] for each in pairs.T for image, pair in zip(images, each, strict=True)]
    )


def _takes_channels_last(network: Network, images: Pixels) -> bool:
    """A network that flattens its maps with `view` does not."""
    with suppress(RuntimeError), torch.no_grad():
        copy_module(network).to(memory_format=torch.channels_last)(network.normalise(images))
        return True
    return False
