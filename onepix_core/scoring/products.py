"""Matrix products by way of oneDNN's 1×1 convolution: PyTorch's own run at half that speed on AMD processors."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

FEW_ROWS = 100
"""A convolution rearranges its weights on every call, which this few rows do not repay."""


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `torch.nn.functional.linear`."""
    if input.shape[:-1].numel() <= FEW_ROWS:
        return functional.linear(input, weight, bias)
    as_image = input.reshape(1, -1, 1, input.shape[-1]).permute(0, 3, 1, 2)
    return conv2d(as_image, weight[:, :, None, None], bias).permute(0, 2, 3, 1).reshape(*input.shape[:-1], -1)


def conv2d(input: Tensor, weight: Tensor, bias: Tensor | None, *_: Any) -> Tensor:
    """A 1×1 convolution on oneDNN, which PyTorch would not choose on one thread or for a small input."""
    if not torch.backends.mkldnn.is_available():
        return functional.conv2d(input, weight, bias)
    return torch.mkldnn_convolution(input, weight, bias, (0, 0), (1, 1), (1, 1), 1)
