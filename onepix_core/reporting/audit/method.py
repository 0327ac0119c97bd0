"""What it takes to repeat an audit: its date, command, versions and models."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from onepix_core.errors import OnepixError
from onepix_core.images.collection import Collection
from onepix_core.images.reading import load_image
from onepix_core.models.classifier import Classifier
from onepix_core.models.registry import DEFAULT_MODEL
from onepix_core.models.weights import weights_hash
from onepix_core.reporting.wording import listed

PACKAGES = ("onepix", "torch", "torchvision", "timm", "transformers", "onnxruntime", "numpy", "pillow")
PHOTOS_MEASURED = 3
LARGE = 2
"""A photo is large for a model from this many times its input's side."""


def versions() -> str:
    found = []
    for package in PACKAGES:
        with suppress(PackageNotFoundError):  # an extra
            found.append(f"{package} {version(package)}")
    return f"{', '.join(found)}; Python {platform.python_version()} on {platform.system()} {platform.machine()}"


def weights(model: Classifier) -> str:
    if not (found := weights_hash(model)):
        return "It is a function, so its weights are unknown."
    return f"SHA-256 of {found.file or 'its weights'}: {found.sha256}"


def preprocessing(model: Classifier) -> str:
    (height, width), crop = model.input_size, model.resize.crop
    how = f"{'squashed' if model.resize.squash else 'scaled'} ({model.resize.interpolation})"
    steps = f"Each picture is {how} and its central {crop:.0%} kept, as {width}×{height} {model.spec.colour_order}"
    if model.spec.mean is None or model.spec.std is None:
        return f"{steps} bytes; the rest is up to the model’s own function."
    mean, std = (", ".join(f"{value:.4g}" for value in values) for values in (model.spec.mean, model.spec.std))
    return f"{steps}, divided by 255 and normalised with mean {mean} and std {std}."


def mismatch(models: Sequence[Classifier], images: Collection) -> str:
    """A warning if only the bundled CIFAR-10 models are audited, on large photos; otherwise empty."""
    model = models[0].undefended
    if not all(each.spec.source == "onepix" and each.name.startswith(DEFAULT_MODEL) for each in models):
        return ""
    sides = []
    for subject in images.subjects[:: 1 + len(images.subjects) // (PHOTOS_MEASURED + 1)]:
        with suppress(OnepixError):
            sides.append(min(load_image(subject.path).shape[:2]))
    if 2 * sum(side > LARGE * model.input_size[0] for side in sides) <= len(sides):
        return ""
    return (
        f"This audit is of {model.name}, onepix’s own small CIFAR-10 model, and says nothing about yours: it shrinks "
        f"these photos to {model.input_size[1]}×{model.input_size[0]} pixels, and knows only {listed(model.labels)}."
    )
