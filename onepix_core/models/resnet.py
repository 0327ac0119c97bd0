"""The ResNet family (He et al., 2015, with the stride on the 3×3 convolution as in torchvision)."""

from collections.abc import Callable

from torch import Tensor, nn

BLOCKS = {10: (1, 1, 1, 1), 18: (2, 2, 2, 2), 101: (3, 4, 23, 3)}
BOTTLENECKS_FROM = 50


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool, activation: Callable[[], nn.Module]):
        super().__init__()
        self.outputs = 4 * width if bottleneck else width
        layers = [*_normalised(inputs, width, 1), activation()] if bottleneck else []
        layers += [*_normalised(width if bottleneck else inputs, width, 3, stride), activation()]
        convolution, last_norm = _normalised(width, self.outputs, 1 if bottleneck else 3)
        nn.init.zeros_(last_norm.weight)  # every block starts as the identity, which lets 101 layers learn quickly
        self.branch = nn.Sequential(*layers, convolution, last_norm)
        reshapes = stride > 1 or inputs != self.outputs
        self.shortcut = nn.Sequential(*(_normalised(inputs, self.outputs, 1, stride) if reshapes else ()))
        self.activation = activation()

    def forward(self, maps: Tensor) -> Tensor:
        summed: Tensor = self.activation(self.branch(maps) + self.shortcut(maps))
        return summed


def resnet(outputs: int, *, full: bool, depth: int = 18, silu: bool = False) -> nn.Sequential:
    """Build a ResNet. Unless `full`, it has half the width."""
    channels = stem = 64 if full else 32
    activation = nn.SiLU if silu else nn.ReLU
    layers: list[nn.Module] = [*_normalised(3, stem, 7, 2), activation(), nn.MaxPool2d(3, 2, 1)]
    for stage, count in enumerate(BLOCKS[depth]):
        for index in range(count):
            stride = 2 if stage and not index else 1
            layers.append(block := Block(channels, stem * 2**stage, stride, depth >= BOTTLENECKS_FROM, activation))
            channels = block.outputs
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, outputs))


def _normalised(inputs: int, outputs: int, size: int, stride: int = 1) -> tuple[nn.Conv2d, nn.BatchNorm2d]:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
