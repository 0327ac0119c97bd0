"""The models that have a short name. Input size, normalisation and labels come from their weights' records."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

DEFAULT_MODEL = "cifar-cnn"
HARDENED_MODEL = "cifar-cnn-hardened"
CERTIFIED_MODEL = "cifar-cnn-certified"
TIMM_PREFIX = "timm:"


@dataclass(frozen=True)
class ModelRecord:
    """A line of the catalogue: where a built-in model is found. Its spec comes with its weights."""

    title: str
    source: Literal["bundled", "timm", "torchvision"]
    weights: str
    """A folder in assets/models, a timm name, or a torchvision architecture."""
    download_mb: int = 0
    plain: str | None = None
    """For a bundled variant, the model that it is compared with."""
    at_training_size: bool = False
    """Run it at the size and crop that it was trained at, though timm evaluates it at others."""

    @property
    def data(self) -> str:
        return "CIFAR-10" if self.source == "bundled" else "ImageNet"


MODELS = {
    "cifar-cnn": ModelRecord("Small CNN", "bundled", "cifar-cnn"),
    "cifar-cnn-hardened": ModelRecord("Small CNN, hardened", "bundled", "cifar-cnn-hardened", plain="cifar-cnn"),
    "cifar-cnn-certified": ModelRecord("Small CNN, certified", "bundled", "cifar-cnn-certified", plain="cifar-cnn"),
    "cifar-alexnet": ModelRecord("Small AlexNet", "bundled", "alexnet-seed0"),
    "cifar-alexnet-silu": ModelRecord("Small AlexNet, SiLU", "bundled", "alexnet-silu-seed0", plain="cifar-alexnet"),
    "cifar-alexnet-dropout": ModelRecord(
        "Small AlexNet, dropout 0.9", "bundled", "alexnet-dropout-seed0", plain="cifar-alexnet"
    ),
    "cifar-alexnet-noise": ModelRecord("Small AlexNet, noise", "bundled", "alexnet-noise-seed0", plain="cifar-alexnet"),
    "alexnet": ModelRecord("AlexNet", "torchvision", "alexnet", 244),
    "inception-v3": ModelRecord("Inception v3", "timm", "inception_v3.tv_in1k", 96),
    "resnet18": ModelRecord("ResNet-18", "timm", "resnet18.tv_in1k", 47),
    "resnet50": ModelRecord("ResNet-50", "timm", "resnet50.a1_in1k", 102, at_training_size=True),
    "resnet152": ModelRecord("ResNet-152", "timm", "resnet152.tv2_in1k", 242),
    "efficientnet-b0": ModelRecord("EfficientNet-B0", "timm", "efficientnet_b0.ra_in1k", 21),
    "efficientnet-b7": ModelRecord("EfficientNet-B7", "timm", "tf_efficientnet_b7.ra_in1k", 267),
    "mobilenet-v3": ModelRecord("MobileNetV3", "timm", "mobilenetv3_small_100.lamb_in1k", 10),
    "vit-b16": ModelRecord("ViT-B/16", "timm", "vit_base_patch16_224.augreg2_in21k_ft_in1k", 346),
}
OFFERED: dict[str, "Classifier"] = {}
"""The models that `onepix app --model` loaded, before the server started, for its pages."""


def is_bundled(name: str) -> bool:
    return name in MODELS and MODELS[name].source == "bundled"


def built_in_name(typed: str) -> str | None:
    """The model meant by a name or title as people type it, such as "ResNet-18" or "inception_v3"."""

    def letters(name: str) -> str:
        return re.sub(r"(?<=\w)[-_ /](?=\w)", "", name.strip().lower())

    return next((name for name, record in MODELS.items() if letters(typed) in map(letters, (name, record.title))), None)
