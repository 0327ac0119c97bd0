"""The options that describe a user's own model, for `audit` and `app`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from onepix_core.errors import OnepixError

MODEL_HELP = (
    "A name from `onepix models`, a model folder, FILE.py:FUNCTION, FILE.onnx, "
    "or timm:NAME or torchvision:NAME with --weights."
)
Weights = Annotated[Path | None, typer.Option(help="Your model: its weights, as a .safetensors file.")]
Labels = Annotated[
    str | None,
    typer.Option(help="Your model: its class names in order, as a,b,c, a file with one a line, or imagenet."),
]
InputSize = Annotated[str | None, typer.Option(help="Your model: its input's side, or HEIGHTxWIDTH.")]
Mean = Annotated[str | None, typer.Option(help="Your model: R,G,B subtracted from pixels that run from 0 to 1.")]
Std = Annotated[str | None, typer.Option(help="Your model: R,G,B that they are then divided by.")]
Outputs = Annotated[str | None, typer.Option(help="Your model: logits (the default) or probabilities.")]
Crop = Annotated[float | None, typer.Option(help="Your model: the central share of a picture to keep, such as 0.875.")]
Squash = Annotated[bool, typer.Option("--squash", help="Your model: scale each side on its own, and crop nothing.")]
Interpolation = Annotated[str | None, typer.Option(help="Your model: bicubic (the default), bilinear, nearest…")]


def stated(input_size: str | None, mean: str | None, std: str | None, squash: bool, **as_typed: Any) -> dict[str, Any]:
    """The options as `load_model` takes them."""
    return as_typed | {
        "input_size": _numbers("--input-size", input_size, int),
        "mean": _numbers("--mean", mean, float),
        "std": _numbers("--std", std, float),
        "squash": squash or None,
    }


def _numbers(option: str, text: str | None, kind: type) -> tuple[Any, ...] | None:
    try:
        return None if text is None else tuple(map(kind, re.split(r"[\s,x×]+", text.lower().strip("()[] "))))
    except ValueError:
        raise OnepixError(f"{option} takes numbers with commas between them, not '{text}'.") from None
