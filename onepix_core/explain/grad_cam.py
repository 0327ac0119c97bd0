"""Find the layer that Grad-CAM reads. These functions change `model`, so give them a copy."""

import torch
from torch import Tensor, nn

from onepix_core.errors import OnepixError


def last_spatial_layer(model: nn.Module, image: Tensor) -> nn.Module:
    """The last layer whose output is a map (1, channels, h, w)."""
    for module in model.modules():
        if is_vision_transformer(module):
            return _tap_tokens(module)
    outputs: list[tuple[nn.Module, bool]] = []
    channels = 0

    def note(module: nn.Module, _: object, output: object) -> None:
        nonlocal channels
        is_map = isinstance(output, Tensor) and output.ndim == 4 and output.shape[2:].numel() > 1
        if is_map and isinstance(module, nn.Conv2d):
            channels = module.out_channels
        # Fewer channels than the last convolution made would mean that the axes were reordered.
        outputs.append((module, is_map and isinstance(output, Tensor) and 0 < channels <= output.shape[1]))

    hooks = [module.register_forward_hook(note) for module in model.modules()]
    try:
        with torch.no_grad():
            model(image)
    finally:
        for hook in hooks:
            hook.remove()
    called = [module for module, _ in outputs]
    for module, is_map in reversed(outputs):
        if is_map and called.count(module) == 1:
            return module
    raise OnepixError("Grad-CAM needs a convolutional layer, and this model has none.")


def is_vision_transformer(module: nn.Module) -> bool:
    blocks = getattr(module, "blocks", None)
    return hasattr(module, "num_prefix_tokens") and isinstance(blocks, nn.Sequential) and hasattr(blocks[-1], "norm1")


def token_grid(transformer: nn.Module) -> tuple[int, int]:
    rows, columns = vars(transformer.get_submodule("patch_embed"))["grid_size"]
    return rows, columns


class _TokensAsMap(nn.Module):
    """Passes tokens on unchanged, by way of `tap`, which sees the patch tokens as a map."""

    def __init__(self, prefix: int, grid: tuple[int, int]) -> None:
        super().__init__()
        self.prefix, self.grid, self.tap = prefix, grid, nn.Identity()

    def forward(self, tokens: Tensor) -> Tensor:
        patches = self.tap(tokens[:, self.prefix :].transpose(1, 2).unflatten(2, self.grid))
        return torch.cat([tokens[:, : self.prefix], patches.flatten(2).transpose(1, 2)], dim=1)


def _tap_tokens(transformer: nn.Module) -> nn.Module:
    """Read before the last block's attention: after it, only the class token has a gradient."""
    as_map = _TokensAsMap(vars(transformer)["num_prefix_tokens"], token_grid(transformer))
    block = list(transformer.get_submodule("blocks").children())[-1]
    block.norm1 = nn.Sequential(block.get_submodule("norm1"), as_map)
    return as_map.tap
