"""A PyTorch module together with its normalisation."""

import copy
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError
from onepix_core.models.adapting import adapted
from onepix_core.models.outputs import to_logits
from onepix_core.models.spec import ModelSpec


class Network(nn.Module):
    """Takes `body` over: it is frozen in evaluation mode, as float32 on the CPU, and never changed again.

    Whatever the module itself takes and returns, `body` takes normalised RGB (n, 3, h, w) and returns one tensor.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, body: nn.Module, spec: ModelSpec):
        super().__init__()
        self.body, self.spec = adapted(body, spec), spec
        for name, values in (("mean", spec.mean or 0), ("std", spec.std or 1)):
            in_own_order = torch.tensor(values, dtype=torch.float32).reshape(-1, 1, 1)
            self.register_buffer(name, in_own_order.flip(0) if spec.bgr else in_own_order)
        self.to("cpu", torch.float32).eval()
        for parameter in self.parameters():
            parameter.requires_grad_(False)

    def normalise(self, images: Pixels) -> Tensor:
        """uint8 (n, h, w, 3) to the body's input (n, 3, h, w), laid out channels-last."""
        scaled = torch.from_numpy(images.astype(np.float32)).permute(0, 3, 1, 2).div_(255)
        return scaled.sub_(self.mean).div_(self.std)

    def scores(self, images: Pixels) -> Any:
        """Whatever the body returns for uint8 images (n, h, w, 3)."""
        with torch.inference_mode():
            return self.body(self.normalise(images).contiguous())

    def forward(self, normalised: Tensor) -> Tensor:
        """Logits (n, classes), with gradients."""
        return to_logits(self.body(normalised), self.spec)


def copy_module(module: nn.Module, *, share_weights: bool = False) -> nn.Module:
    """A copy with hooks and modes of its own. Sharing the weights makes it cheap, for reading only."""
    if not isinstance(module, nn.Module):
        raise OnepixError(f"Expected a torch.nn.Module, not {type(module).__name__}; try from_function().")
    # deepcopy refuses tensors that came out of a computation, such as a stored activation.
    stored = (value for part in module.modules() for value in vars(part).values())
    memo = {id(value): value.detach() for value in stored if isinstance(value, Tensor)}
    if share_weights:
        memo |= {id(tensor): tensor for tensor in chain(module.parameters(), module.buffers())}
    with torch.no_grad():  # or TorchScript's copied weights would count as computed from the originals
        return copy.deepcopy(module, memo)
