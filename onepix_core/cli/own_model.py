"""The options that describe a user's own model, for `audit` and `app`."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from onepix_core.errors import OnepixError

MODEL_HELP = (
    "A name from `onepix models`, a model folder, FILE.py:FUNCTION, FILE.onnx, "
    "or timm:NAME or torchvision:NAME with --weights."
)


def _option(words: str, *names: str) -> Any:
    return typer.Option(*names, help=f"Your model: {words}")


@dataclass(frozen=True)
class OwnModel:
    weights: Annotated[Path | None, _option("its weights, as a .safetensors file.")] = None
    labels: Annotated[
        str | None, _option("its class names in order, as a,b,c, a file with one a line, or imagenet.")
    ] = None
    input_size: Annotated[str | None, _option("its input's side, or HEIGHTxWIDTH.")] = None
    mean: Annotated[str | None, _option("R,G,B subtracted from pixels that run from 0 to 1.")] = None
    std: Annotated[str | None, _option("R,G,B that they are then divided by.")] = None
    outputs: Annotated[str | None, _option("logits (the default) or probabilities.")] = None
    crop: Annotated[float | None, _option("the central share of a picture to keep, such as 0.875.")] = None
    squash: Annotated[bool, _option("scale each side on its own, and crop nothing.", "--squash")] = False
    interpolation: Annotated[str | None, _option("bicubic (the default), bilinear, nearest…")] = None

    @property
    def stated(self) -> dict[str, Any]:
        """As `load_model` takes them."""
        return asdict(self) | {
            "input_size": _numbers("--input-size", self.input_size, int),
            "mean": _numbers("--mean", self.mean, float),
            "std": _numbers("--std", self.std, float),
            "squash": self.squash or None,
        }


def _numbers(option: str, text: str | None, kind: type) -> tuple[Any, ...] | None:
    try:
        return None if text is None else tuple(map(kind, re.split(r"[\s,x×]+", text.lower().strip("()[] "))))
    except ValueError:
        raise OnepixError(f"{option} takes numbers with commas between them, not '{text}'.") from None
