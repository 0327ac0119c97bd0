"""ImageNet models from timm and torchvision, with the preprocessing that their weights were made for."""

from typing import Any

import timm
import torch
import torchvision
from timm.data.config import resolve_data_config
from timm.data.imagenet_info import ImageNetInfo, infer_imagenet_subset
from torch import nn

from onepix_core.arrays import Progress
from onepix_core.errors import OnepixError, unknown
from onepix_core.images.resizing import Resize
from onepix_core.models import download
from onepix_core.models.classifier import Classifier
from onepix_core.models.registry import MODELS
from onepix_core.models.spec import ModelSpec


def load_timm(weights: str, name: str, on_progress: Progress | None) -> Classifier:
    known = timm.list_pretrained()
    if weights not in known and weights not in {tagged.partition(".")[0] for tagged in known}:
        raise unknown("pretrained timm model", weights, known)
    record = timm.get_pretrained_cfg(weights)
    if record is None or not record.hf_hub_id or not infer_imagenet_subset(record.to_dict()):
        raise OnepixError(f"{name} has no ImageNet classifier on the model hub, so there is no answer to change.")
    file = download.from_hub(record.hf_hub_id, name, on_progress)
    return timm_classifier(timm.create_model(weights, pretrained=True, pretrained_cfg_overlay={"file": file}), name)


def timm_classifier(body: nn.Module, name: str) -> Classifier:
    record = vars(body)["pretrained_cfg"]
    info = ImageNetInfo(infer_imagenet_subset(record) or "")
    labels = [info.index_to_description(index).partition(",")[0] for index in range(info.num_classes())]
    spec = ModelSpec(name, tuple(labels), _timm_resize(record, name), record["mean"], record["std"], source="timm")
    return Classifier.from_spec(spec, body)


def _timm_resize(record: dict[str, Any], name: str) -> Resize:
    """The resizing that timm evaluates these weights with, which is often larger than their training size."""
    config = resolve_data_config({}, record, use_test_size=not (name in MODELS and MODELS[name].at_training_size))
    return Resize(
        config["input_size"][1:], config["crop_pct"], config["interpolation"], config["crop_mode"] == "squash"
    )


def load_torchvision(architecture: str, name: str, on_progress: Progress | None) -> Classifier:
    record = torchvision.models.get_model_weights(architecture).DEFAULT
    body = torchvision.models.get_model(architecture)
    body.load_state_dict(torch.load(download.from_url(record.url, name, on_progress), weights_only=True))
    return torchvision_classifier(body, architecture, name)


def torchvision_classifier(body: nn.Module, architecture: str, name: str) -> Classifier:
    record = torchvision.models.get_model_weights(architecture).DEFAULT
    steps, labels = record.transforms(), record.meta["categories"]
    side = steps.crop_size[0]
    resize = Resize((side, side), side / steps.resize_size[0], steps.interpolation.value)
    spec = ModelSpec(name, tuple(labels), resize, tuple(steps.mean), tuple(steps.std), source="torchvision")
    return Classifier.from_spec(spec, body)


def imagenet_peers(model: Classifier) -> dict[str, bool]:
    """The other built-in models with this input size and these classes, and whether each is downloaded."""
    peers = {}
    for name, entry in MODELS.items():
        if entry.source == "timm" and (record := timm.get_pretrained_cfg(entry.weights)):
            size, classes = _timm_resize(record.to_dict(), name).size, record.num_classes
            cached = download.cached_from_hub(record.hf_hub_id or "")
        elif entry.source == "torchvision":
            weights = torchvision.models.get_model_weights(entry.weights).DEFAULT
            size, classes = tuple(weights.transforms().crop_size * 2), len(weights.meta["categories"])
            cached = download.cached_from_url(weights.url)
        else:
            continue
        if name != model.name and (size, classes) == (model.input_size, len(model.labels)):
            peers[name] = cached is not None
    return peers
