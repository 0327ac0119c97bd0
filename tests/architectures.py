"""Every built-in architecture with random weights, on a small image, so that tests need no download."""

from dataclasses import replace
from functools import cache

import timm
import torch
import torchvision
from torch import nn

from onepix_core import load_model
from onepix_core.images.resizing import Resize
from onepix_core.models.pretrained import timm_classifier, torchvision_classifier
from onepix_core.models.registry import CERTIFIED_MODEL, MODELS

SIDE = 112
WITH_GRADIENTS = [name for name in MODELS if name != CERTIFIED_MODEL]
"""The masks hide the certified model's. Its network is cifar-cnn's."""


@cache
def random_model(name):
    record = MODELS[name]
    if record.source == "bundled":
        return load_model(name)
    torch.manual_seed(0)
    if record.source == "torchvision":
        model = torchvision_classifier(torchvision.models.get_model(record.weights), record.weights, name)
    else:
        options = {"img_size": SIDE, "depth": 3} if "vit" in name else {}
        model = timm_classifier(_calibrated(timm.create_model(record.weights, **options)), name)
    return replace(model, spec=replace(model.spec, resize=Resize((SIDE, SIDE))))


def _calibrated(body):
    """Untrained BatchNorm lets the signal fade to nothing, or starts whole branches at zero."""
    for module in body.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
            module.weight.data.clamp_(min=0.1)
    with torch.no_grad():
        body.train()(torch.randn(4, 3, SIDE, SIDE))
    return body
