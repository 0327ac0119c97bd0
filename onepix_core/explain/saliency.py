"""Saliency maps. They read the model's weights or gradients (white-box), which the attacks do not."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from onepix_core.arrays import Floats, Pixels, Progress
from onepix_core.errors import OnepixError, unknown
from onepix_core.explain.grad_cam import ends_in_a_map
from onepix_core.explain.methods import METHODS
from onepix_core.images.reading import ImageLike, as_image
from onepix_core.models.classifier import Classifier
from onepix_core.models.network import Network, copy_module


def available_methods(model: Classifier) -> list[str]:
    """Leaves out guided backpropagation where it would equal the gradient, and Grad-CAM where it has no last map."""
    if model.network is None:
        return []
    has_relu = any(isinstance(module, nn.ReLU) for module in model.network.modules())
    fits = {"guided-backprop": has_relu, "grad-cam": ends_in_a_map(model)}
    return [name for name in METHODS if fits.get(name, True)]


def check_method(model: Classifier, method: str) -> Network:
    if method not in METHODS:
        raise unknown("saliency method", method, METHODS)
    if model.network and method == "grad-cam" and not ends_in_a_map(model):
        raise OnepixError(f"Grad-CAM finds no map of places in the last layers of {model.name}; choose another method.")
    if model.network is None or method not in available_methods(model):
        raise OnepixError(f"{METHODS[method].title} means nothing for {model.name}; choose another method.")
    return model.network


def saliency(
    model: Classifier,
    images: Pixels | Sequence[ImageLike],
    class_index: int,
    method: str = "gradient",
    on_progress: Progress | None = None,
) -> Floats:
    """Maps (n, h, w), none below zero, at the model's input size, for a batch or a list of `images`."""
    network = check_method(model, method)
    done, total = 0, len(images) * METHODS[method].passes

    def advance(count: int) -> None:
        nonlocal done
        if on_progress:
            on_progress(min(done, total), total)
        done += count

    maps = []
    for image in images:
        # Hooks on a model that another thread is using would corrupt both, so each map has its own copy.
        score = _LogOdds(copy_module(network, share_weights=True), class_index, advance)
        normalised = network.normalise(model.resize(as_image(image))[None]).contiguous().requires_grad_()
        maps.append(METHODS[method].attribute(score, normalised).detach().numpy())
    return np.stack(maps)


class _LogOdds(nn.Module):
    def __init__(self, network: nn.Module, class_index: int, on_pass: Callable[[int], None]) -> None:
        super().__init__()
        self.network, self.class_index, self.on_pass = network, class_index, on_pass

    def forward(self, images: Tensor) -> Tensor:
        self.on_pass(len(images))
        logits: Tensor = self.network(images)
        others = logits.index_fill(1, torch.tensor([self.class_index]), -torch.inf)
        return logits[:, self.class_index] - others.logsumexp(dim=1)
