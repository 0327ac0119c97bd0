"""From what a user states about a model to its spec, with each value checked. docs/models.md explains them."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, TypedDict

import numpy as np

from onepix_core.errors import OnepixError, unknown
from onepix_core.images.resizing import Resize
from onepix_core.models.spec import ModelSpec, Outputs

ALIASED = "bilinear-aliased"
INTERPOLATIONS = ("bicubic", "bilinear", "nearest", "lanczos", ALIASED)
IN_PREPROCESS = ("mean", "std", "crop", "squash", "interpolation", "bgr", "input_range")


class Stated(TypedDict, total=False):
    preprocess: Callable[[Any], Any]
    input_size: int | tuple[int, int]
    crop: float
    squash: bool
    interpolation: str
    mean: Sequence[float]
    std: Sequence[float]
    bgr: bool
    input_range: int
    channels: int
    outputs: Outputs | None
    scores_key: str | int


def stated_spec(name: str, labels: Sequence[str], stated: Stated) -> ModelSpec:
    given: dict[str, Any] = {field: value for field, value in stated.items() if value is not None}
    if strangers := given.keys() - Stated.__annotations__:
        raise unknown("option of a model", min(strangers), Stated.__annotations__)
    size = _size(given["input_size"]) if "input_size" in given else None
    if "preprocess" not in given:
        preprocessing = _stated_preprocessing(size, given)
    elif twice := [field for field in IN_PREPROCESS if field in given]:
        raise OnepixError(f"preprocess states the {twice[0]} already; give one or the other.")
    else:
        from onepix_core.models.preprocess import follow_compose  # torchvision takes a second to import

        preprocessing = follow_compose(given["preprocess"], size, given.get("channels", 3))._asdict()
    key = str(given["scores_key"]) if "scores_key" in given else None
    return ModelSpec(name, tuple(map(str, labels)), outputs=given.get("outputs"), scores_key=key, **preprocessing)


def _size(input_size: Any) -> tuple[int, int]:
    sides = np.ravel(input_size).tolist()
    if len(sides) not in (1, 2) or not all(isinstance(side, Integral) and int(side) > 0 for side in sides):
        raise OnepixError(f"input_size must be a side or (height, width) in pixels, not {input_size!r}.")
    return sides[0], sides[-1]


def _stated_preprocessing(size: tuple[int, int] | None, given: dict[str, Any]) -> dict[str, Any]:
    crop, interpolation = given.get("crop", 1.0), given.get("interpolation", "bicubic")
    interpolation = getattr(interpolation, "value", interpolation)  # torchvision's InterpolationMode
    channels, white = given.get("channels", 3), given.get("input_range", 1)
    if size is None:
        raise OnepixError("Give the model's input_size, or your torchvision transform as preprocess.")
    if not 0 < crop <= 1:
        raise OnepixError(f"crop should be above 0 and at most 1, not {crop}.")
    if interpolation not in INTERPOLATIONS:
        raise unknown("interpolation", interpolation, INTERPOLATIONS)
    if white not in (1, 255):
        raise OnepixError(f"input_range is the value of white before mean and std, 1 or 255, not {white!r}.")
    mean, std = (np.ravel(given.get(field, default)) / white for field, default in (("mean", 0), ("std", 1)))
    if white == 1 and mean.max(initial=0) > 1:
        raise OnepixError(
            f"A mean of {mean.max():g} is for pixels from 0 to 255; add input_range=255 or --input-range 255."
        )
    resize = Resize(
        size,
        crop,
        "bilinear" if interpolation == ALIASED else interpolation,
        given.get("squash", False),
        grey="first" if channels == 1 else None,
        scaler="torch-floats-aliased" if interpolation == ALIASED else "pillow",
    )
    scaling = {"mean": tuple(mean.tolist()), "std": tuple(std.tolist())}
    return {"resize": resize, "channels": channels, "bgr": given.get("bgr", False), **scaling}
