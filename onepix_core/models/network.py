"""A PyTorch module together with its normalisation."""

import copy
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError
from onepix_core.models.outputs import OutputReader

Normalisation = tuple[list[float], list[float]]
"""The mean and the std."""


class Network(nn.Module):
    """Takes `body` over: it is frozen in evaluation mode, as float32 on the CPU, and never changed again."""

    mean: Tensor
    std: Tensor

    def __init__(self, body: nn.Module, mean: Sequence[float], std: Sequence[float], reader: OutputReader):
        super().__init__()
        if np.size(mean) not in (1, 3) or np.size(std) not in (1, 3) or np.min(std) <= 0:
            raise OnepixError("mean and std need three numbers each, one a colour, and std must be above 0.")
        self.body = body
        self.reader = reader
        for name, values in (("mean", mean), ("std", std)):
            self.register_buffer(name, torch.tensor(np.ravel(values), dtype=torch.float32).reshape(-1, 1, 1))
        self.to("cpu", torch.float32).eval()
        for parameter in self.parameters():
            parameter.requires_grad_(False)

    @property
    def normalisation(self) -> Normalisation:
        return self.mean.flatten().tolist(), self.std.flatten().tolist()

    def normalise(self, images: Pixels) -> Tensor:
        """uint8 (n, h, w, 3) to the body's input (n, 3, h, w), laid out channels-last."""
        scaled = torch.from_numpy(images.astype(np.float32)).permute(0, 3, 1, 2).div_(255)
        return scaled.sub_(self.mean).div_(self.std)

    def forward(self, normalised: Tensor) -> Tensor:
        """Logits (n, classes), with gradients."""
        return self.reader.logits(self.body(normalised))


def copy_module(module: nn.Module, *, share_weights: bool = False) -> nn.Module:
    """A copy with hooks and modes of its own. Sharing the weights makes it cheap, for reading only."""
    if not isinstance(module, nn.Module):
        raise OnepixError(f"Expected a torch.nn.Module, not {type(module).__name__}; try from_function().")
    # deepcopy refuses tensors that came out of a computation, such as a stored activation.
    stored = (value for part in module.modules() for value in vars(part).values())
    memo = {id(value): value.detach() for value in stored if isinstance(value, Tensor)}
    if share_weights:
        memo |= {id(tensor): tensor for tensor in chain(module.parameters(), module.buffers())}
    return copy.deepcopy(module, memo)
