"""Every network that `onepix train` can make. Commands, the lab and its page all read this table."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from onepix_core.errors import unknown

if TYPE_CHECKING:
    from torch import nn

Family = Literal["cifar-cnn", "alexnet", "resnet18"]
"""Each is named after its plain variant."""
FULL_SIDE = 224
INPUT_SIZES = (32, 64, FULL_SIDE)


@dataclass(frozen=True)
class Variant:
    title: str
    change: str
    """What differs from the family's plain network."""
    family: Family
    options: dict[str, Any] = field(default_factory=dict)
    starts_from: str | None = None
    """The built-in model whose weights it starts with."""
    noise: Literal["squares", "pixels"] | None = None

    def build(self, outputs: int, side: int) -> "nn.Module":
        from onepix_core.models import alexnet, cifar_cnn, resnet

        if self.family == "cifar-cnn":
            return cifar_cnn.cifar_cnn(outputs)
        if self.family == "alexnet":
            return alexnet.alexnet(outputs, side, full=side >= FULL_SIDE, **self.options)
        return resnet.resnet(outputs, full=side >= FULL_SIDE, **self.options)


VARIANTS = {
    "cifar-cnn": Variant("Small CNN", "Seven convolutions and one linear layer.", "cifar-cnn"),
    "cifar-cnn-hardened": Variant(
        "Small CNN, hardened",
        "Trained further to give the same scores with and without stray pixels.",
        "cifar-cnn",
        starts_from="cifar-cnn",
        noise="pixels",
    ),
    "alexnet": Variant("AlexNet", "Five convolutions and three linear layers.", "alexnet"),
    "alexnet-pretrained": Variant(
        "AlexNet, pretrained", "Starts from weights learned on ImageNet.", "alexnet", starts_from="alexnet"
    ),
    "alexnet-1x1": Variant("AlexNet, 1×1", "A 1×1 convolution before each pooling.", "alexnet", {"pointwise": True}),
    "alexnet-split": Variant(
        "AlexNet, split", "The first convolution is split into a column and a row.", "alexnet", {"split": True}
    ),
    "alexnet-skip": Variant("AlexNet, skip", "A shortcut goes round the fifth convolution.", "alexnet", {"skip": True}),
    "alexnet-batchnorm": Variant(
        "AlexNet, BatchNorm", "BatchNorm follows every convolution.", "alexnet", {"batch_norm": True}
    ),
    "alexnet-silu": Variant("AlexNet, SiLU", "The smooth SiLU replaces every ReLU.", "alexnet", {"silu": True}),
    "alexnet-dropout": Variant(
        "AlexNet, dropout 0.9", "Training silences 90% of the late units, not 50%.", "alexnet", {"dropout": 0.9}
    ),
    "alexnet-noise": Variant(
        "AlexNet, noise", "Trained on images with random coloured squares.", "alexnet", noise="squares"
    ),
    "resnet18": Variant("ResNet-18", "Eight blocks, each with a shortcut round it.", "resnet18"),
    "resnet18-pretrained": Variant(
        "ResNet-18, pretrained", "Starts from weights learned on ImageNet.", "resnet18", starts_from="resnet18"
    ),
    "resnet18-silu": Variant("ResNet-18, SiLU", "The smooth SiLU replaces every ReLU.", "resnet18", {"silu": True}),
    "resnet101": Variant("ResNet-101", "33 blocks of three layers, not 8 of two.", "resnet18", {"depth": 101}),
}
STUDY_VARIANTS = tuple(name for name, variant in VARIANTS.items() if variant.family != "cifar-cnn")


def find_variant(name: str) -> Variant:
    if name not in VARIANTS:
        raise unknown("variant", name, VARIANTS, "`onepix train --help` lists them.")
    return VARIANTS[name]
