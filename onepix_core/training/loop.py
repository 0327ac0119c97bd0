"""The training loop, at a rate that rises and then falls to zero in straight lines."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from onepix_core.arrays import Ints, Pixels, Progress
from onepix_core.training.checkpoint import Checkpoint
from onepix_core.training.recipes import Recipe

BATCH_SIZE = 128
WARM_UP_SHARE = 0.15

Scores = Callable[[Pixels], Tensor]
Loss = Callable[[Scores, Ints, np.random.Generator], Tensor]
"""Of the images with these indices."""


def descend(
    body: nn.Module,
    loss: Loss,
    images: int,
    *,
    normalisation: tuple[tuple[float, ...], tuple[float, ...]],
    recipe: Recipe,
    seed: int,
    device: str,
    checkpoint: Checkpoint,
    on_progress: Progress | None,
) -> None:
    # Channels-last is quicker, but on MPS some versions of PyTorch get its gradients wrong.
    layout = torch.contiguous_format if device == "mps" else torch.channels_last
    body.to(device, memory_format=layout).train()  # type: ignore[call-overload]
    optimizer = (
        torch.optim.AdamW(body.parameters(), weight_decay=0.05, fused=True)
        if recipe.adam
        else torch.optim.SGD(body.parameters(), momentum=0.9, weight_decay=5e-4, nesterov=True, fused=True)
    )
    mean, std = (torch.tensor(values, device=device)[:, None, None] for values in normalisation)
    batches, quick = math.ceil(images / BATCH_SIZE), _has_bfloat16(device)
    steps = recipe.epochs * batches

    def scores(pixels: Pixels) -> Tensor:
        inputs = (torch.from_numpy(pixels).to(device).permute(0, 3, 1, 2) / 255 - mean) / std
        with torch.autocast(device, torch.bfloat16, enabled=quick):
            logits: Tensor = body(inputs.contiguous(memory_format=layout))
        return logits.float()

    for epoch in range(checkpoint.restore(body, optimizer), recipe.epochs):
        rng = np.random.default_rng([seed, epoch])  # so that a resumed training draws the same batches,
        torch.manual_seed(int(rng.spawn(1)[0].integers(2**63)))  # and drops out the same units
        for step, batch in enumerate(np.array_split(rng.permutation(images), batches), epoch * batches):
            rate = np.interp((step + 0.5) / steps, [0, WARM_UP_SHARE, 1], [0, recipe.peak_rate, 0])
            optimizer.param_groups[0]["lr"] = float(rate)
            optimizer.zero_grad()
            loss(scores, batch, rng).backward()
            if recipe.clip:
                nn.utils.clip_grad_norm_(body.parameters(), recipe.clip)
            optimizer.step()
            if on_progress:
                on_progress(step + 1, steps)
        checkpoint.save(body, optimizer, epoch + 1)
    body.to("cpu")


def _has_bfloat16(device: str) -> bool:
    if device == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
