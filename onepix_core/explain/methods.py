"""The saliency methods. Each maps a normalised image (1, 3, h, w) and a class to a map (h, w).

All of them explain the class's log-odds against the other classes. A raw logit can be constant, as it is for
the first class of a one-logit model, and a probability flattens out on a confident one.
"""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import torch
from captum.attr import GuidedBackprop, IntegratedGradients, Occlusion, Saliency
from torch import Tensor, nn

from onepix_core.arrays import is_small
from onepix_core.explain.grad_cam import last_map_layer, layout_of

INTEGRATION_STEPS = 24
OCCLUSION_CELLS = 8

warnings.filterwarnings("ignore", "Setting backward hooks on ReLU activations", module="captum")


@dataclass(frozen=True)
class Method:
    title: str
    how_to_read: str
    attribute: Callable[[nn.Module, Tensor], Tensor]
    """Takes a module that gives one score an image, and the image."""
    passes: int = 1
    """Images that go through the model for one map, for progress bars."""


def _gradient(score: nn.Module, image: Tensor) -> Tensor:
    """Simonyan et al., 2013, summed over the colours instead of their maximum."""
    return _per_pixel(Saliency(score).attribute(image))


def _guided_backpropagation(score: nn.Module, image: Tensor) -> Tensor:
    """Springenberg et al., 2014."""
    for module in score.modules():
        if isinstance(module, nn.ReLU):
            module.inplace = False
    return _per_pixel(GuidedBackprop(score).attribute(image))


def _integrated_gradients(score: nn.Module, image: Tensor) -> Tensor:
    """Sundararajan et al., 2017, from the model's mean colour instead of black, so that dark edits count."""
    method = IntegratedGradients(score)
    return _per_pixel(method.attribute(image, n_steps=INTEGRATION_STEPS, internal_batch_size=_batch(image)))


def _grad_cam(score: nn.Module, image: Tensor) -> Tensor:
    """Selvaraju et al., 2017, with the paper's ReLU. Captum's own takes neither tokens nor channels-last maps."""
    layer, layout = last_map_layer(score, image), layout_of(score)
    assert layer is not None, "available_methods() leaves Grad-CAM out"
    outputs: list[Tensor] = []

    def keep(_: nn.Module, __: object, output: Tensor) -> Tensor:
        outputs.append(output)
        return output.clone()  # the next layer may work in place

    score.get_submodule(layer).register_forward_hook(keep)
    (gradient,) = torch.autograd.grad(score(image), outputs)
    values, slopes = layout.as_map(outputs[0]), layout.as_map(gradient)
    assert values is not None and slopes is not None
    coarse = (values * slopes.mean(dim=(2, 3), keepdim=True)).sum(dim=1, keepdim=True).relu()
    return nn.functional.interpolate(coarse, image.shape[2:], mode="bilinear")[0, 0]


def _occlusion(score: nn.Module, image: Tensor) -> Tensor:
    """Zeiler and Fergus, 2014: how far the score moves, either way, when a cell takes the mean colour."""
    cell = (3, *(math.ceil(side / OCCLUSION_CELLS) for side in image.shape[2:]))
    return _per_pixel(Occlusion(score).attribute(image, cell, cell, perturbations_per_eval=_batch(image))) / 3


def _per_pixel(attribution: Tensor) -> Tensor:
    return torch.abs(attribution[0]).sum(dim=0)


def _batch(image: Tensor) -> int:
    """Large images go one at a time, which bounds memory and lets progress show."""
    return 32 if is_small(image.shape[-2:]) else 1


METHODS = {
    "gradient": Method("Gradient", "Bright where a tiny change moves the answer most.", _gradient),
    "guided-backprop": Method(
        "Guided backpropagation",
        "Bright on the edges and textures that excite the network.",
        _guided_backpropagation,
    ),
    "integrated-gradients": Method(
        "Integrated gradients",
        "Bright where the answer builds up as the image fades in from grey.",
        _integrated_gradients,
        INTEGRATION_STEPS,
    ),
    "grad-cam": Method("Grad-CAM", "Bright on the regions that the last layers count for the class.", _grad_cam),
    "occlusion": Method(
        "Occlusion",
        "Bright where covering a patch moves the answer most.",
        _occlusion,
        OCCLUSION_CELLS**2 + 1,
    ),
}
