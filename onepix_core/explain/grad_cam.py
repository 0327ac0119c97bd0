"""Find the layer that Grad-CAM reads: the last that keeps a map of the image's places."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from onepix_core.models.classifier import Classifier
from onepix_core.models.network import copy_module

LAST_SHARE = 0.1
"""A map counts as the last if at most this share of the layers that work place by place come after it."""
HUGGING_FACE_STACKS = ("vit", "deit", "beit")
_ends_in_a_map: WeakKeyDictionary[Classifier, bool] = WeakKeyDictionary()


@dataclass(frozen=True)
class Layout:
    """How a model's layers arrange the image's places."""

    grid: tuple[int, int] | None = None
    """The rows and columns of the patches, if they are kept as a list of tokens."""
    channels_last: bool = False

    def as_map(self, output: object) -> Tensor | None:
        """A layer's output as (n, channels, h, w), or None if it has no places."""
        if not isinstance(output, Tensor):
            return None
        if self.grid and output.ndim == 3 and output.shape[1] >= (patches := self.grid[0] * self.grid[1]):
            return output[:, -patches:].transpose(1, 2).reshape(len(output), -1, *self.grid)  # class tokens come first
        if output.ndim != 4:
            return None
        as_map = output.permute(0, 3, 1, 2) if self.channels_last else output
        return as_map if as_map.shape[2:].numel() > 1 else None


def layout_of(model: nn.Module) -> Layout:
    """As timm's and Hugging Face's models declare it. Any other model is taken to keep (n, channels, h, w)."""
    for module in model.modules():
        if grid := _token_grid(module):
            return Layout(grid)
        if hasattr(module, "forward_features") and getattr(module, "output_fmt", None) == "NHWC":
            return Layout(channels_last=True)
    return Layout()


def ends_in_a_map(model: Classifier) -> bool:
    """Takes one pass through the model, the first time."""
    if model.network and model not in _ends_in_a_map:
        image = model.network.normalise(np.full((1, *model.input_size, 3), 128, np.uint8)).contiguous()
        _ends_in_a_map[model] = last_map_layer(copy_module(model.network, share_weights=True), image) is not None
    return _ends_in_a_map.get(model, False)


def last_map_layer(model: nn.Module, image: Tensor) -> str | None:
    """The layer's name, or None if the last layers keep their places in a way that onepix cannot read.

    It puts hooks on `model` for one pass, so give it a copy that no other thread uses.
    """
    for name, module in model.named_modules():
        if _token_grid(module):
            return f"{name}.{_last_tokens(module)}".lstrip(".")
    layout = layout_of(model)
    calls: Counter[str] = Counter()
    maps: list[tuple[str, int]] = []
    widths: list[int] = []  # of each convolution or linear layer that worked on many places

    def note(name: str, module: nn.Module, _: object, output: Any) -> None:
        calls[name] += 1
        width = getattr(module, "out_channels", None) or getattr(module, "out_features", 0)
        if isinstance(module, nn.Conv1d | nn.Conv2d | nn.Linear) and output.numel() > width:
            widths.append(width)
        as_map = layout.as_map(output)
        # Fewer channels than that layer made would mean that the axes were reordered.
        if as_map is not None and widths and len(as_map) == 1 and as_map.shape[1] >= widths[-1]:
            maps.append((name, len(widths)))

    layers = ((name, each) for name, each in model.named_modules() if not isinstance(each, torch.jit.ScriptModule))
    hooks = [module.register_forward_hook(partial(note, name)) for name, module in layers]
    try:
        with torch.no_grad():
            model(image)
    finally:
        for hook in hooks:
            hook.remove()
    late = (name for name, depth in reversed(maps) if depth >= (1 - LAST_SHARE) * len(widths))
    return next((name for name in late if calls[name] == 1), None)


def _token_grid(module: nn.Module) -> tuple[int, int] | None:
    """For a plain stack of blocks over a fixed grid of patches, such as ViT, EVA, BEiT, MLP-Mixer and ResMLP."""
    config: Any = getattr(module, "config", None)
    if getattr(config, "model_type", None) in HUGGING_FACE_STACKS:
        rows, columns = np.broadcast_to(np.floor_divide(config.image_size, config.patch_size), 2).tolist()
        return rows, columns
    patches = getattr(module, "patch_embed", None) or getattr(module, "stem", None)
    is_stack = isinstance(getattr(module, "blocks", None), nn.Sequential | nn.ModuleList)
    if not is_stack or not hasattr(module, "forward_features") or not (grid := getattr(patches, "grid_size", None)):
        return None
    return grid[0], grid[1]


def _last_tokens(stack: Any) -> str:
    """If the answer is read from a class token, the patches count only until the last block's attention."""
    if not hasattr(stack, "blocks"):  # one of Hugging Face's
        return str([name for name, _ in stack.named_modules() if name.endswith(".layernorm_before")][-1])
    last = f"blocks.{len(stack.blocks) - 1}"
    by_class_token = getattr(stack, "global_pool", None) == "token" and not hasattr(stack, "blocks_token_only")
    return f"{last}.norm1" if by_class_token else last
