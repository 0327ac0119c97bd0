"""The part of the car-colour recogniser that names the paint. That is what an attack has to change."""

import json

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from onepix_core.images.resizing import Resize
from onepix_core.models.card import NORMALISATION, WEIGHTS_FILE
from onepix_core.models.classifier import Classifier
from onepix_core.models.resnet import resnet
from onepix_core.models.spec import ModelSpec
from onepix_core.paths import ASSETS

NAME = "car-colour"
BUNDLED = ASSETS / "models" / NAME
CARD_FILE = "colour.json"


class Opponents(nn.Module):
    """RGB as brightness and two amplified colour differences, since beige and silver differ by only a few levels."""

    mixing: Tensor

    def __init__(self) -> None:
        super().__init__()
        rows = torch.tensor([[1 / 3, 1 / 3, 1 / 3], [3, -3, 0], [1.5, 1.5, -3]])
        self.register_buffer("mixing", rows[:, :, None, None])

    def forward(self, images: Tensor) -> Tensor:
        return nn.functional.conv2d(images, self.mixing)


def name_network(names: int) -> nn.Sequential:
    return nn.Sequential(Opponents(), *resnet(names, full=False, depth=10))


def name_classifier(weights: dict[str, Tensor], names: tuple[str, ...], side: int) -> Classifier:
    """From the weights of a whole recogniser, whose other head scores the shades."""
    body = name_network(len(names))
    body.load_state_dict({key.replace(".names.", "."): each for key, each in weights.items() if ".colours." not in key})
    spec = ModelSpec(NAME, names, Resize((side, side), squash=True), *NORMALISATION, source="onepix")
    return Classifier.from_spec(spec, body)


def load_car_colour() -> Classifier:
    card = json.loads((BUNDLED / CARD_FILE).read_bytes())
    weights = load_file(BUNDLED / WEIGHTS_FILE)
    return name_classifier(weights, tuple(card["names"]), card["experiment"]["input_size"])
