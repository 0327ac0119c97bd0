"""Matrix products by way of 1×1 convolutions: PyTorch's own run at half that speed on AMD processors."""

from torch import Tensor
from torch.nn import functional


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """As `torch.nn.functional.linear`."""
    shape = (*input.shape[:-1], len(weight))
    if not input.numel():
        return input.new_empty(shape)
    as_image = input.reshape(1, -1, 1, input.shape[-1]).permute(0, 3, 1, 2)
    return functional.conv2d(as_image, weight[:, :, None, None], bias).permute(0, 2, 3, 1).reshape(shape)
