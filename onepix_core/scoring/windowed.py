"""Windowed steps: each recomputes only the places that its changed inputs can reach.

A windowed step takes the patches that its step reads and the base image's output, and returns the new patch,
or None if so much has changed that the plain step is cheaper.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from onepix_core.scoring.folding import has_fixed_weights
from onepix_core.scoring.kernel import Kernel, Pair, Reach
from onepix_core.scoring.patch import Patch, rows_at
from onepix_core.scoring.products import FEW_ROWS, linear
from onepix_core.scoring.tape import PerImage, Slot, Step, leaves

WindowedStep = Callable[[dict[Slot, Patch], Tensor], Patch | None]

DENSE_ABOVE = 0.8
"""The share of a map beyond which moving rows about costs more than it saves."""
_ACTIVATIONS = "celu elu gelu hardsigmoid hardswish hardtanh leaky_relu mish relu relu6 selu sigmoid silu softplus tanh"
_PER_CHANNEL = {*_ACTIVATIONS.split(), "batch_norm", "clone", "contiguous", "dropout", "dropout2d", "prelu"}
_ARITHMETIC = {"abs", "add", "clamp", "div", "iadd", "imul", "isub", "mul", "neg", "rsub", "sub", "truediv"}


def windowed_step(step: Step) -> WindowedStep | None:
    """A version of `step` that recomputes changed places only; None unless it is known to act locally."""
    shapes = list(step.shapes.values())
    if len(step.writes) != 1 or not step.reads or any(len(shape) != 4 or shape[0] != 1 for shape in shapes):
        return None
    if has_fixed_weights(step, "conv2d"):
        return _Convolution(step)
    if step.name in ("max_pool2d", "avg_pool2d", "pad"):
        return _pooling(step)
    if len({shape[2:] for shape in shapes}) == 1 and _treats_each_place_alone(step):
        return lambda patches, base: _place_by_place(step, patches, base)
    return None


def _treats_each_place_alone(step: Step) -> bool:
    arguments = list(leaves((step.args, step.kwargs)))
    if step.kwargs.get("training") or any(isinstance(leaf, PerImage) for leaf in arguments):
        return False
    if step.name in ("cat", "concat"):
        return step.named("tensors", dim=0)["dim"] == 1 and not any(isinstance(leaf, Tensor) for leaf in arguments)
    same_everywhere = all(leaf.shape[-2:].numel() == 1 for leaf in arguments if isinstance(leaf, Tensor))
    return step.name in _PER_CHANNEL or (step.name in _ARITHMETIC and same_everywhere)


def _place_by_place(step: Step, patches: dict[Slot, Patch], base: Tensor) -> Patch:
    """Each changed place goes through the step itself, as an image of one pixel."""
    widest, *others = sorted(patches.values(), key=lambda patch: -len(patch.changed))
    changed = widest.changed
    if others:
        hit = np.zeros(widest.count * widest.area, bool)
        hit[np.concatenate([patch.changed for patch in patches.values()])] = True
        changed = np.flatnonzero(hit)
    pixels = {slot: patch.rows_over(changed)[:, :, None, None] for slot, patch in patches.items()}
    return widest.with_rows(base, changed, step.run(pixels.__getitem__, 1).flatten(1))


class _Convolution:
    """A convolution is linear, so only the difference from the base needs convolving."""

    def __init__(self, step: Step) -> None:
        _, self.weight, self.bias, stride, padding, dilation, self.groups = step.args
        size, dilation = self.weight.shape[2:], _pair(dilation)
        if isinstance(padding, str):
            padding = [gap * (side - 1) // 2 * (padding == "same") for gap, side in zip(dilation, size, strict=True)]
        self.kernel = _kernel(step, size, stride, padding, dilation)
        self.taps = math.prod(size)

    def __call__(self, patches: dict[Slot, Patch], base: Tensor) -> Patch | None:
        (patch,) = patches.values()
        if _mostly_changed(patch):
            return None
        if self.taps == self.groups == 1 and self.kernel.stride == (1, 1) and self.kernel.padding == (0, 0):
            return patch.with_rows(base, patch.changed, self._one_by_one(patch.rows))
        reach = self.kernel.reach(patch.changed, patch.count)
        rows, channels = patch.rows.shape
        difference = patch.rows.new_empty(_rounded_up(rows + 1), channels)
        torch.sub(patch.rows, rows_at(patch.base, patch.changed), out=difference[:rows])
        difference[rows:] = 0  # stands for every place that did not change
        spread = self.groups == 1 and len(patch.changed) < len(reach.changed) and self.kernel.stride == (1, 1)
        change = self._spread(difference, reach) if spread else self._gather(difference, reach)
        return patch.with_rows(base, reach.changed, rows_at(base, reach.changed).add_(change))

    def _one_by_one(self, rows: Tensor) -> Tensor:
        padded = functional.pad(rows, (0, 0, 0, _rounded_up(len(rows)) - len(rows)))
        return linear(padded, self.weight.flatten(1), self.bias)[: len(rows)]

    def _spread(self, difference: Tensor, reach: Reach) -> Tensor:
        """One product for each changed input, which are fewer than the outputs; then sum what lands together."""
        products = linear(difference, self._tap_major).reshape(-1, len(self.weight))
        feeders = reach.feeders(len(difference) - 1) * self.taps + np.arange(self.taps)
        return functional.embedding_bag(torch.from_numpy(feeders), products, mode="sum")

    def _gather(self, difference: Tensor, reach: Reach) -> Tensor:
        """One product for each changed output, from the window of differences behind it."""
        outputs = len(reach.changed)
        feeders = np.resize(reach.feeders(len(difference) - 1), (_rounded_up(outputs), *self.kernel.size))
        windows = functional.embedding(torch.from_numpy(feeders), difference)
        if self.groups == 1:
            return linear(windows.flatten(1), self.weight.permute(0, 2, 3, 1).flatten(1))[:outputs]
        return functional.conv2d(windows.permute(0, 3, 1, 2), self.weight, groups=self.groups).flatten(1)[:outputs]

    @cached_property
    def _tap_major(self) -> Tensor:
        weight: Tensor = self.weight.permute(2, 3, 0, 1).flatten(0, 2).contiguous()
        return weight


def _mostly_changed(patch: Patch) -> bool:
    return len(patch.changed) > max(FEW_ROWS, DENSE_ABOVE * patch.count * patch.area)


def _rounded_up(rows: int) -> int:
    """Round a count of rows up to one of a few values, since PyTorch compiles a kernel for each new shape."""
    unit = 1 if rows <= FEW_ROWS else 2 ** (rows.bit_length() - 4)
    return max(1, math.ceil(rows / unit)) * unit


def _pooling(step: Step) -> WindowedStep | None:
    summarise: Callable[..., Tensor] = torch.amax
    if step.name == "pad":  # a window of one, shifted
        named = step.named("input", "pad", mode="constant")
        if named["mode"] != "constant" or len(named["pad"]) != 4:
            return None
        kernel, outside = _kernel(step, 1, 1, (named["pad"][2], named["pad"][0]), 1), 0.0
    else:
        if step.name == "max_pool2d":
            named, outside = step.named("input", "kernel_size", stride=None, padding=0, dilation=1), -math.inf
        else:
            options = {"ceil_mode": False, "count_include_pad": True, "divisor_override": None}
            named, outside, summarise = (
                step.named("input", "kernel_size", stride=None, padding=0, **options),
                0.0,
                torch.mean,
            )
            if any(named[key] != default for key, default in options.items()):
                return None
        size = named["kernel_size"]
        kernel = _kernel(step, size, named["stride"] or size, named["padding"], named.get("dilation", 1))

    def pool(patches: dict[Slot, Patch], base: Tensor) -> Patch | None:
        (patch,) = patches.values()
        if _mostly_changed(patch):
            return None
        reach = kernel.reach(patch.changed, patch.count)
        table = torch.cat([patch.base.flatten(0, 1), torch.full_like(patch.base[0, :1], outside), patch.rows])
        feeders = reach.feeders(kernel.sources(reach.changed), first_row=patch.area + 1)
        return patch.with_rows(
            base, reach.changed, summarise(functional.embedding(torch.from_numpy(feeders), table), 1)
        )

    return pool


def _kernel(step: Step, *window: Any) -> Kernel:
    shapes = (step.shapes[slot][2:] for slot in (step.reads[0], step.writes[0]))
    return Kernel(*map(_pair, (*window, *shapes)))


def _pair(value: Any) -> Pair:
    values = np.ravel(value).tolist()
    return values[0], values[-1]
