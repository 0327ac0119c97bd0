"""`fit`: the one training loop, from a new network to a model folder. After a kill it resumes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel
from safetensors.torch import save
from torch import Tensor, nn

from onepix_core.arrays import Ints, Pixels, Progress
from onepix_core.errors import OnepixError
from onepix_core.files import locked, write_whole
from onepix_core.models.card import NORMALISATION, WEIGHTS_FILE
from onepix_core.scoring.devices import choose_device
from onepix_core.training.checkpoint import CHECKPOINT_FILE, Checkpoint
from onepix_core.training.recipes import Recipe

BATCH_SIZE = 128
WARM_UP_SHARE = 0.15
LEAST_SIZE = 0.01
"""In tuning, a tensor with smaller weights than this learns as if it had these."""
HASTE = 3
"""In tuning, the first layer learns this many times faster than the middle one, and the last as much slower."""
TUNING_MOMENTUM = 0.02
"""Tuning has small batches, so BatchNorm must average over more of them."""

Scores = Callable[[Pixels | Tensor], Tensor]
"""From images (n, h, w, 3) with levels of 0 to 255, to the logits of the network in training."""
Loss = Callable[[Scores, Ints, np.random.Generator], Tensor]
"""Of the images with these indices."""


class Diverged(OnepixError):
    """The weights are no longer numbers."""


@dataclass(frozen=True)
class Task:
    """Everything that decides a network's weights."""

    build: Callable[[], nn.Module]
    loss: Loss
    images: int
    recipe: Recipe
    seed: int
    fingerprint: str
    """Names the data and the settings, so that another task's checkpoint is refused."""
    normalisation: tuple[tuple[float, ...], tuple[float, ...]] = NORMALISATION
    channels_last: bool = True
    """The quicker layout, which not every network can take."""


def fit(
    task: Task, card_file: Path, make_card: Callable[[nn.Module], BaseModel], device: str, on_progress: Progress | None
) -> None:
    """Train, then write the weights into the folder of `card_file`, and last the card that `make_card` gives."""
    folder, device = card_file.parent, choose_device(device)
    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, task.fingerprint)
    # Weights beside a checkpoint are from a run that was killed just before it wrote its card.
    if card_file.exists() or ((folder / WEIGHTS_FILE).exists() and not checkpoint.path.exists()):
        raise OnepixError(f"'{folder}' already holds a model with other data or settings; choose another --out.")
    with locked(checkpoint.path), torch.random.fork_rng(devices=[]):
        torch.manual_seed(task.seed)
        body = task.build()
        run_epochs(body, task, device, checkpoint, on_progress)
        weights = (body.half() if task.recipe.half else body).state_dict()
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise Diverged("The training diverged; try another seed.")
        card = make_card(body)
        write_whole(folder / WEIGHTS_FILE, save({name: tensor.contiguous() for name, tensor in weights.items()}))
        write_whole(card_file, card.model_dump_json(indent=2) + "\n")
        checkpoint.path.unlink()


def run_epochs(
    body: nn.Module, task: Task, device: str, checkpoint: Checkpoint | None, on_progress: Progress | None
) -> None:
    """Gradient descent, at a rate that rises and then falls to zero in straight lines."""
    recipe, images = task.recipe, task.images
    # Channels-last is quicker, but on MPS some versions of PyTorch get its gradients wrong.
    layout = torch.contiguous_format if device == "mps" or not task.channels_last else torch.channels_last
    body.to(device, memory_format=layout).train(not recipe.tuning)  # type: ignore[call-overload]
    for layer in body.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.train()
            layer.momentum = TUNING_MOMENTUM if recipe.tuning else layer.momentum
    optimizer = _optimizer(body, recipe)
    mean, std = (torch.tensor(values, device=device)[:, None, None] for values in task.normalisation)
    batches, quick = 1 if recipe.sample else math.ceil(images / BATCH_SIZE), _has_bfloat16(device)
    steps, saved_at = recipe.epochs * batches, time.monotonic()

    def scores(pixels: Pixels | Tensor) -> Tensor:
        inputs = (torch.as_tensor(pixels).to(device).permute(0, 3, 1, 2) / 255 - mean) / std
        with torch.autocast(device, torch.bfloat16, enabled=quick):
            logits: Tensor = body(inputs.contiguous(memory_format=layout))
        return logits.float()

    for epoch in range(checkpoint.restore(body, optimizer) if checkpoint else 0, recipe.epochs):
        rng = np.random.default_rng([task.seed, epoch])  # so that a resumed training draws the same batches,
        torch.manual_seed(int(rng.spawn(1)[0].integers(2**63)))  # and drops out the same units
        for step, batch in enumerate(
            np.array_split(rng.permutation(images)[: recipe.sample], batches), epoch * batches
        ):
            rate = np.interp((step + 0.5) / steps, [0, WARM_UP_SHARE, 1], [0, recipe.peak_rate, 0])
            for group in optimizer.param_groups:
                group["lr"] = float(rate) * group.get("scale", 1)
            optimizer.zero_grad()
            task.loss(scores, batch, rng).backward()
            if recipe.clip:
                nn.utils.clip_grad_norm_(body.parameters(), recipe.clip)
            optimizer.step()
            if on_progress:
                on_progress(step + 1, steps)
        if checkpoint and (epoch + 1 == recipe.epochs or time.monotonic() - saved_at >= checkpoint.every_seconds):
            checkpoint.save(body, optimizer, epoch + 1)
            saved_at = time.monotonic()
    body.to("cpu")


def _optimizer(body: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    if recipe.tuning:
        tensors = list(body.parameters())
        groups = [
            {"params": [tensor], "scale": haste * max(LEAST_SIZE, float(tensor.detach().square().mean().sqrt()))}
            for tensor, haste in zip(tensors, np.geomspace(HASTE, 1 / HASTE, len(tensors)).tolist(), strict=True)
        ]
        return torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
    if recipe.adam:
        return torch.optim.AdamW(body.parameters(), weight_decay=0.05, fused=True)
    return torch.optim.SGD(body.parameters(), momentum=0.9, weight_decay=5e-4, nesterov=True, fused=True)


def _has_bfloat16(device: str) -> bool:
    if device == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
