"""The AlexNet family (Krizhevsky et al., 2012, in torchvision's layout), with the study's changes as options."""

import torch
from torch import Tensor, nn

WIDTHS = (64, 192, 384, 256, 256)
SMALL_WIDTH, FULL_HIDDEN, SMALL_HIDDEN = 3 / 8, 4096, 512


class Skip(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*layers)

    def forward(self, maps: Tensor) -> Tensor:
        changed: Tensor = self.branch(maps)
        return maps + changed


def alexnet(
    outputs: int,
    side: int,
    *,
    full: bool,
    pointwise: bool = False,
    split: bool = False,
    skip: bool = False,
    batch_norm: bool = False,
    silu: bool = False,
    dropout: float = 0.5,
) -> nn.Sequential:
    """Build an AlexNet. Unless `full`, it is narrower and pools less, so that dropout leaves enough units."""
    activation = nn.SiLU if silu else nn.ReLU
    a, b, c, d, e = WIDTHS if full else (round(width * SMALL_WIDTH) for width in WIDTHS)
    hidden = FULL_HIDDEN if full else SMALL_HIDDEN
    kernel, stride = (11, 4) if side >= 64 else (5, 2)
    padding = 2 if full else kernel // 2

    def activated(layer: nn.Conv2d) -> list[nn.Module]:
        return [layer, *([nn.BatchNorm2d(layer.out_channels)] if batch_norm else []), activation()]

    def convolution(inputs: int, width: int, size: int) -> list[nn.Module]:
        return activated(nn.Conv2d(inputs, width, size, padding=size // 2))

    def pooling(width: int, step: int = 2) -> list[nn.Module]:
        return [*(convolution(width, width, 1) if pointwise else []), nn.MaxPool2d(3, step, 0 if full else 1)]

    first = activated(nn.Conv2d(3, a, kernel, stride, padding))
    if split:
        down = nn.Conv2d(3, a, (kernel, 1), (stride, 1), (padding, 0))
        first = [down, *activated(nn.Conv2d(a, a, (1, kernel), (1, stride), (0, padding)))]
    fifth = convolution(d, e, 3)
    features = nn.Sequential(
        *first,
        *pooling(a),
        *convolution(a, b, 5),
        *pooling(b),
        *convolution(b, c, 3),
        *convolution(c, d, 3),
        *([Skip(*fifth)] if skip else fifth),
        *pooling(e, 2 if full else 1),
        nn.Flatten(),
    )
    with torch.no_grad():
        found = features.eval()(torch.zeros(1, 3, side, side)).shape[1]
    body = nn.Sequential(
        *features.train(),
        *(nn.Dropout(dropout), nn.Linear(found, hidden), activation()),
        *(nn.Dropout(dropout), nn.Linear(hidden, hidden), activation()),
        nn.Linear(hidden, outputs),
    )
    for layer in body.modules():
        if isinstance(layer, nn.Conv2d):  # without BatchNorm, PyTorch's smaller default lets the signal die out
            nn.init.kaiming_normal_(layer.weight)
    return body
