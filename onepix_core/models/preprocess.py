"""Follow a user's torchvision `Compose`: read its resizing, measure its normalisation, and check both on a photo.

The transform cannot simply be run, since an attack paints bytes between the resizing and the normalisation.
"""

import math
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torchvision import transforms
from torchvision.transforms import v2

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError
from onepix_core.images.resizing import Resize, Scaler
from onepix_core.models.probes import probe_photo

Step = Callable[[Any], Any]
Pipeline = Callable[[Pixels], Any]
"""From a picture (h, w, 3) to the tensor (channels, h, w) that the user's own code would give the model."""

RESIZES, CROPS = (transforms.Resize, v2.Resize), (transforms.CenterCrop, v2.CenterCrop)
GREYS = (transforms.Grayscale, v2.Grayscale)
CONVERSIONS = (
    *(transforms.ToTensor, transforms.PILToTensor, transforms.ToPILImage, transforms.ConvertImageDtype),
    *(v2.ToTensor, v2.PILToTensor, v2.ToPILImage, v2.ToImage, v2.ToDtype, v2.ToPureTensor, v2.RGB),
    *(transforms.Normalize, v2.Normalize, *GREYS),
)
PROBE_SHAPES = ((1.31, 1.97), (1.83, 1.29), (1.4, 1.62))
"""Heights and widths, in the model's own. They leave odd margins, which libraries round in different ways."""
MEAN_LEVELS, MOST_LEVELS = 0.5, 4
"""How far, of 255, two ways of rounding may differ: on average, and in all but a thousandth of the values."""


class Preprocessing(NamedTuple):
    resize: Resize
    mean: tuple[float, ...]
    std: tuple[float, ...]
    channels: int
    bgr: bool


def follow_compose(preprocess: Any, size: tuple[int, int] | None, channels: int) -> Preprocessing:
    """What `preprocess` does. `size` is needed if it leaves that open, and one channel if it is fed grey pictures."""
    if not callable(preprocess):
        raise OnepixError(f"preprocess takes a torchvision transform, not {type(preprocess).__name__}.")
    steps = _flatten(preprocess)
    with torch.random.fork_rng(devices=[]):
        if found := _follow(steps, size, channels):
            return found
        strangers = [step for step in steps if not isinstance(step, (*RESIZES, *CROPS, *CONVERSIONS))]
        guilty = (step for step in strangers if _follows_without(step, steps, size, channels))
        suspects = [*guilty, *strangers, *(step for step in steps if isinstance(step, RESIZES)), *steps]
    raise _cannot_follow(suspects[0], "with it, a photo comes out otherwise than by resizing, cropping and normalising")


def measured(pipeline: Pipeline, resize: Resize, shapes: list[tuple[int, int]]) -> Preprocessing | None:
    """Read the normalisation from flat colours, and the way of rounding from a photo in each of `shapes`.

    None if the photo comes out otherwise in every way.
    """
    flat = [pipeline(np.full((*shapes[0], 3), colour, np.uint8)) for colour in (0, 255, (255, 0, 0))]
    if any(each.shape not in ((1, *resize.size), (3, *resize.size)) for each in flat):
        return None
    black, white, red = (each[:, resize.size[0] // 2, resize.size[1] // 2].double().numpy() for each in flat)
    if not (white > black).all():
        return None
    std, redness = 1 / (white - black), (red - black) / (white - black)
    is_grey, bgr = np.ptp(redness) < 0.01, bool(redness[-1] > redness[0] + 0.5)
    photos = [np.array(Image.fromarray(probe_photo()).resize(shape[::-1])) for shape in shapes]
    outputs = [pipeline(photo).double().numpy().transpose(1, 2, 0) for photo in photos]
    if any(output.shape[:2] != resize.size for output in outputs):
        return None
    theirs = ((np.stack(outputs) - black) * std * 255).clip(0, 255)[..., :: -1 if bgr else 1]
    scalers = get_args(Scaler) if resize.interpolation in ("bilinear", "bicubic", "nearest") else ("pillow",)
    greys: list[Any] = ["first", "last"] if is_grey else [None]
    ways = [replace(resize, scaler=scaler, grey=grey) for scaler in scalers for grey in greys]
    gaps = [np.abs(np.stack([way(photo) for photo in photos]) - theirs).round(3) for way in ways]
    resize, gap = min(zip(ways, gaps, strict=True), key=lambda pair: pair[1].mean())
    if gap.mean() > MEAN_LEVELS or np.quantile(gap, 0.999) > MOST_LEVELS:
        return None
    mean, std = (tuple(float(f"{value:.6g}") + 0.0 for value in values) for values in (-black * std, std))
    return Preprocessing(resize, mean, std, 1 if is_grey else 3, bgr)


def probe_shapes(resize: Resize) -> list[tuple[int, int]]:
    side = max(resize.size) / min(1, resize.crop)
    return [(round(side * height), round(side * width)) for height, width in PROBE_SHAPES]


def _flatten(step: Any) -> list[Step]:
    if isinstance(step, transforms.Compose | v2.Compose | nn.Sequential):
        return [inner for each in getattr(step, "transforms", step) for inner in _flatten(each)]
    if type(step).__name__ == "ImageClassification":  # what torchvision's weights.transforms() returns
        resize = v2.Resize(step.resize_size, step.interpolation)
        as_floats = v2.ToDtype(torch.float32, scale=True)
        return [resize, v2.CenterCrop(step.crop_size), v2.ToImage(), as_floats, v2.Normalize(step.mean, step.std)]
    return [step]


def _follow(steps: list[Step], size: tuple[int, int] | None, channels: int) -> Preprocessing | None:
    start = _starting_form(steps, size, channels)
    resize, any_shape = _read_resizing(steps, size)
    shapes = probe_shapes(resize) if any_shape else [resize.size]
    return measured(lambda picture: _run(steps, start(picture)), resize, shapes)


def _follows_without(stranger: Step, steps: list[Step], size: tuple[int, int] | None, channels: int) -> bool:
    try:
        return _follow([step for step in steps if step is not stranger], size, channels) is not None
    except OnepixError:
        return False


def _starting_form(steps: list[Step], size: tuple[int, int] | None, channels: int) -> Callable[[Pixels], Any]:
    """Most transforms start from a Pillow image, and some from the tensor that `decode_image` gives."""

    def as_pillow(picture: Pixels) -> Image.Image:
        return Image.fromarray(picture).convert("L" if grey else "RGB")

    def as_tensor(picture: Pixels) -> Tensor:
        tensor: Tensor = transforms.functional.pil_to_tensor(as_pillow(picture))
        return tensor

    grey = channels == 1 and not any(isinstance(step, GREYS) for step in steps)
    photo = Resize(size or (256, 256))(probe_photo())
    try:
        _run(steps, as_pillow(photo))
    except _StepFailed:
        with suppress(_StepFailed):
            if _run(steps, as_tensor(photo)).is_floating_point():
                return as_tensor
        raise
    return as_pillow


class _StepFailed(OnepixError):
    pass


def _run(steps: list[Step], picture: Any) -> Tensor:
    for step in steps:
        before, area = (torch.get_rng_state(), random.getstate()), _area(picture)
        try:
            picture = step(picture)
        except Exception as error:
            raise _StepFailed(f"The step {_title(step)} of preprocess fails on a photo: {error}") from error
        if not torch.equal(before[0], torch.get_rng_state()) or before[1] != random.getstate():
            raise _cannot_follow(step, "it is random. Give the transform that you evaluate with, not the training one")
        if _area(picture) != area and not isinstance(step, (*RESIZES, *CROPS)):
            raise _cannot_follow(step, "it changes the picture's size, which only Resize and CenterCrop may do")
    if not isinstance(picture, Tensor):
        raise _StepFailed(f"preprocess returns {type(picture).__name__}, not a tensor; does it lack ToTensor()?")
    return picture[0] if picture.ndim == 4 else picture


def _area(picture: Any) -> int:
    """Its two longest sides multiplied, wherever the channels are."""
    return math.prod(sorted(picture.size if isinstance(picture, Image.Image) else getattr(picture, "shape", ()))[-2:])


def _read_resizing(steps: list[Step], stated: tuple[int, int] | None) -> tuple[Resize, bool]:
    """The resizing, and whether it brings pictures of any shape to the input size."""
    geometry: list[Any] = [step for step in steps if isinstance(step, (*RESIZES, *CROPS))]
    for step, kinds in zip(geometry, (RESIZES, CROPS, (), ()), strict=False):
        if not isinstance(step, kinds):
            raise _cannot_follow(step, "onepix follows one Resize, and then one CenterCrop")
    scaled = np.ravel(geometry[0].size).tolist() if geometry else []
    own = tuple(geometry[1].size) if len(geometry) == 2 else tuple(scaled) if len(scaled) == 2 else None
    if not (size := own or stated):
        raise OnepixError(
            "preprocess does not fix the input's size. End its resizing with Resize((h, w)) or CenterCrop, "
            "or give input_size too."
        )
    if stated and stated != size:
        raise OnepixError(f"preprocess makes inputs of {size[1]}×{size[0]}, but input_size is {stated[1]}×{stated[0]}.")
    if not geometry:
        return Resize(size), False
    if scaled == [None] or geometry[0].max_size:
        raise _cannot_follow(geometry[0], "it limits the longer side")
    interpolation = getattr(mode := geometry[0].interpolation, "value", mode)
    name = Image.Resampling(interpolation).name.lower() if isinstance(interpolation, int) else interpolation
    crop = size[0] / scaled[0] if own else 1.0
    return Resize(size, crop, name.removesuffix("-exact"), squash=len(scaled) == 2), own is not None


def _cannot_follow(step: Step, reason: str) -> OnepixError:
    return OnepixError(f"The step {_title(step)} of preprocess cannot be followed: {reason}.")


def _title(step: Step) -> str:
    return getattr(step, "__name__", type(step).__name__)
