"""The small network behind `cifar-cnn`."""

from torch import nn

STAGES = ((32, 32), (64, 64), (128, 128), (256,))


def cifar_cnn(classes: int) -> nn.Sequential:
    """Seven 3×3 convolutions in four stages, halving the image between stages, then one linear layer."""
    layers: list[nn.Module] = []
    channels = 3
    for stage in STAGES:
        if layers:
            layers.append(nn.MaxPool2d(2))
        for width in stage:
            layers += [nn.Conv2d(channels, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU()]
            channels = width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))
