"""A network made ready for fast scoring, once a model, and checked against the plain model."""

import logging
from collections import Counter
from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from onepix_core.arrays import Pixels
from onepix_core.models.classifier import Classifier
from onepix_core.models.network import Network
from onepix_core.models.outputs import to_logits
from onepix_core.scoring.folding import fold
from onepix_core.scoring.patch import Patch
from onepix_core.scoring.tape import INPUT, Slot, Step, Tape, Untapeable, record
from onepix_core.scoring.windowed import WindowedStep, windowed_step

TOLERANCE = 1e-4
_programs: WeakKeyDictionary[Classifier, "Program | None"] = WeakKeyDictionary()
_locks: WeakKeyDictionary[Classifier, Lock] = WeakKeyDictionary()


@dataclass(frozen=True)
class Base:
    """An image and its activations, (h, w, channels) each, for every windowed step."""

    image: Pixels
    normalised: Tensor
    activations: dict[Step, Tensor]


class Program:
    def __init__(self, network: Network, tape: Tape) -> None:
        self.network, self.tape = network, tape
        self.windowed: dict[Step, WindowedStep] = {}
        may_be_patch = {INPUT}
        for step in tape.steps:
            if may_be_patch.issuperset(step.reads) and (windowed := windowed_step(step)):
                self.windowed[step] = windowed
                may_be_patch.update(step.writes)
            else:
                may_be_patch.difference_update(step.reads)  # made dense for good, in case the step made a view
        costs = Counter({step: _multiplications(step) for step in tape.steps})
        self.multiplications = costs.total()
        self.windowed_multiplications = sum(costs[step] for step in self.windowed)
        self.largest_activation = max(shape.numel() for step in tape.steps for shape in step.shapes.values())

    def plain(self, images: Pixels) -> Tensor:
        return self._run(self.network.normalise(images), len(images))

    def base(self, image: Pixels) -> tuple[Base, Tensor]:
        """Run one image (h, w, 3) and keep its activations. Returns them with its scores."""
        base = Base(image, self.network.normalise(image[None])[0].permute(1, 2, 0), {})
        return base, self._run(self.network.normalise(image[None]), 1, keep=base.activations)

    def around(self, base: Base, images: Pixels) -> Tensor:
        """The scores of images that differ from the base in few places."""
        changed = np.unique(np.flatnonzero(images != base.image) // 3)
        rows = self.network.normalise(images.reshape(-1, 1, 1, 3)[changed]).flatten(1)
        return self._run(Patch(base.normalised, len(images), changed, rows), len(images), base)

    @torch.inference_mode()
    def _run(
        self, start: Tensor | Patch, count: int, base: Base | None = None, keep: dict[Step, Tensor] | None = None
    ) -> Tensor:
        values = {INPUT: start}

        def dense(slot: Slot) -> Tensor:
            value = values[slot]
            value = values[slot] = value.dense() if isinstance(value, Patch) else value
            return value

        for step in self.tape.steps:
            patch = None
            if base and step in self.windowed:
                patches = {slot: value for slot in step.reads if isinstance(value := values[slot], Patch)}
                if patches.keys() >= set(step.reads):
                    patch = self.windowed[step](patches, base.activations[step])
            if patch:
                values[step.writes[0]] = patch
            else:
                values.update(zip(step.writes, step.replay(dense, count), strict=True))
            if keep is not None and step in self.windowed:
                keep[step] = dense(step.writes[0])[0].permute(1, 2, 0).clone(memory_format=torch.contiguous_format)
            for slot in step.frees:
                del values[slot]
        return dense(self.tape.output)


def program_for(model: Classifier) -> Program | None:
    """The model's fast program, built on first use; None for a model that must run as it is."""
    with _locks.setdefault(model, Lock()):
        if model not in _programs:
            try:
                _programs[model] = _build(model.network, model.input_size) if model.network else None
            except Exception:  # whatever a user's module did, the plain path still serves it
                logging.getLogger(__name__).info("%s is scored on the plain path", model.name, exc_info=True)
                _programs[model] = None
        return _programs[model]


@torch.inference_mode()
def _build(network: Network, size: tuple[int, int]) -> Program:
    height, width = size
    rng = np.random.default_rng(0)
    coarse = rng.integers(64, 192, (8, 8, 3), np.uint8)
    image = coarse[np.arange(height)[:, None] * 8 // height, np.arange(width) * 8 // width]
    edited = np.stack([image, image])
    edited[0, 0, 0], edited[0, -1, -1] = (255, 0, 0), (0, 0, 255)
    edited[1, height // 3, width // 2], edited[1, height // 2, width // 3] = (0, 255, 0), 255
    tape, scores = record(network.body, network.normalise(image[None]), network.normalise(edited))
    program = Program(network, fold(tape))
    fast = program.around(program.base(image)[0], edited)
    error = (to_logits(fast, network.spec) - to_logits(scores[1:], network.spec)).abs().max()
    if not error <= TOLERANCE:
        raise Untapeable(f"the fast logits are off by {error}")
    return program


def _multiplications(step: Step) -> int:
    """Count a step's multiplications for one image. Only convolutions and linear layers matter."""
    weight = step.args[1] if step.name in ("conv2d", "linear") and len(step.args) > 1 else None
    return step.shapes[step.writes[0]].numel() * weight[0].numel() if isinstance(weight, Tensor) else 0
