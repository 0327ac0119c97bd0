"""How far an edit's effect spreads, and how large it grows, from layer to layer (white-box)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.attacks.result import Result
from onepix_core.errors import OnepixError
from onepix_core.explain.grad_cam import ends_in_a_map, layout_of
from onepix_core.models.classifier import Classifier
from onepix_core.models.network import copy_module

HARMLESS_DRAWS = 9


@dataclass(frozen=True)
class Layer:
    kind: Literal["image", "convolution", "pooling", "block"]
    name: str
    """The module's, in the network."""
    maps: Floats
    """(images, h, w): the length of the change at each place, over that of a typical clean activation."""

    @property
    def sizes(self) -> Floats:
        """For each image, the length of the whole change over that of the whole clean layer."""
        sizes: Floats = np.sqrt((self.maps**2).mean(axis=(1, 2)))
        return sizes


@dataclass(frozen=True)
class Ripple:
    layers: list[Layer]
    """Image 0 is the attacked one, and image 1 has the same colours somewhere else."""
    elsewhere: Ints
    harmless: bool
    """False if the colours fooled the model everywhere that they were tried."""
    whole: bool = True
    """False if the model goes on after `layers`, in a form that cannot be drawn."""


def ripple(model: Classifier, result: Result) -> Ripple:
    if not result.edits:
        raise OnepixError("This run changed no pixel, so there is no ripple to follow.")
    elsewhere, image, harmless = _typical_harmless(model, result)
    attacked = result.threat.image(result.original, result.edits)  # without the noise of a robust attack's JPEG
    layers = layer_changes(model, result.original, np.stack([attacked, image]))
    return Ripple(layers, elsewhere, harmless, ends_in_a_map(model))


def layer_changes(model: Classifier, clean: Pixels, changed: Pixels) -> list[Layer]:
    """The image itself, then each layer or block that keeps a map of places."""
    if model.network is None:
        raise OnepixError("The ripple looks inside a model, and this one shows only its answers.")
    body = copy_module(model.network.body, share_weights=True)
    layout = layout_of(body)
    inputs = model.network.normalise(np.concatenate([clean[None], changed])).contiguous()
    layers = [Layer("image", "", _relative_change(inputs))]

    def note(name: str, module: nn.Module, _: object, output: object) -> None:
        if (activations := layout.as_map(output)) is None:
            return
        maps = _relative_change(activations)
        if any(weight.ndim > 1 for weight in module.parameters()) or maps.shape != layers[-1].maps.shape:
            layers.append(Layer(_kind(module), name, maps))
        elif len(layers) > 1:  # a normalisation or an activation finishes the layer before it
            layers[-1] = replace(layers[-1], maps=maps)

    for name, module in _blocks(body, _weights(body)):
        if not isinstance(module, torch.jit.ScriptModule):  # it takes no hooks
            module.register_forward_hook(partial(note, name))
    with torch.no_grad():
        body(inputs)
    if len(layers) == 1:
        raise OnepixError("This model has no layer that keeps a map of places, so there is no ripple to draw.")
    return layers


def _blocks(module: nn.Module, all_weights: int, prefix: str = "") -> Iterator[tuple[str, nn.Module]]:
    """Open plain containers and wrappers of the whole network, but keep each residual block in one piece."""
    for name, child in module.named_children():
        is_container = isinstance(child, nn.Sequential | nn.ModuleList) or _weights(child) > 0.9 * all_weights
        if is_container and any(child.children()):
            yield from _blocks(child, all_weights, f"{prefix}{name}.")
        else:
            yield prefix + name, child


def _kind(module: nn.Module) -> Literal["convolution", "pooling", "block"]:
    return "convolution" if isinstance(module, nn.Conv2d) else "pooling" if "Pool" in type(module).__name__ else "block"


def _weights(module: nn.Module) -> int:
    return sum(weight.numel() for weight in module.parameters())


def _relative_change(activations: Tensor) -> Floats:
    typical = float(activations[0].square().sum(dim=0).mean().sqrt()) or 1.0
    return ((activations[1:] - activations[0]).square().sum(dim=1).sqrt() / typical).numpy()


def _typical_harmless(model: Classifier, result: Result) -> tuple[Ints, Pixels, bool]:
    """The same colours at random places. The median draw is fair; the mildest would be a pixel of that colour."""
    draws = result.threat.space(model.input_size).scattered(result.edits, HARMLESS_DRAWS, np.random.default_rng(0))
    answers = model.answers(images := result.threat.images(result.original, draws))
    order = np.argsort(result.goal.margins(answers), kind="stable")
    harmless = order[answers.classes[order] == result.goal.true_class]
    chosen = harmless[len(harmless) // 2] if len(harmless) else order[0]
    return draws[chosen], images[chosen], bool(len(harmless))
