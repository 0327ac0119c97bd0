"""The options that name a model and describe a user's own. Every command that takes a model has the same."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onepix_core.cli.inputs import open_model
from onepix_core.errors import OnepixError
from onepix_core.models.registry import DEFAULT_MODEL

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

MODEL_HELP = (
    f"{DEFAULT_MODEL} (the default) or another name from `onepix models`, hf:NAME, a model folder, FILE.onnx, "
    "FILE.py:FUNCTION, or timm:NAME or torchvision:NAME with --weights."
)
WEIGHTS_HELP = "its weights, as .pt, .pth, .ckpt, .pth.tar or .safetensors."


def _option(words: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=f"Your model: {words}", metavar=metavar, rich_help_panel="Your model")


@dataclass(frozen=True, kw_only=True)
class _Description:
    weights_key: Annotated[str | None, _option("which weights of the file, if it has several.", metavar="KEY")] = None
    labels: Annotated[
        str | None, _option("its class names in order, as a,b,c, a file with one a line, or imagenet.")
    ] = None
    preprocess: Annotated[
        str | None,
        _option("its torchvision transform, in place of --input-size to --interpolation.", metavar="FILE.py:NAME"),
    ] = None
    input_size: Annotated[str | None, _option("its input's side, or HEIGHTxWIDTH.")] = None
    mean: Annotated[str | None, _option("R,G,B subtracted from pixels that run from 0 to 1.")] = None
    std: Annotated[str | None, _option("R,G,B that they are then divided by.")] = None
    input_range: Annotated[int | None, _option("255 if its pixels run from 0 to 255 instead.")] = None
    bgr: Annotated[bool, _option("it takes blue first, and so do --mean and --std.", "--bgr")] = False
    crop: Annotated[str | None, _option("the central share of a picture to keep, as 0.875 or 224/256.")] = None
    squash: Annotated[bool, _option("scale each side on its own, and crop nothing.", "--squash")] = False
    interpolation: Annotated[str | None, _option("bicubic (the default), bilinear, bilinear-aliased…")] = None
    channels: Annotated[int | None, _option("1 if it sees only grey, and its first layer does not show that.")] = None
    outputs: Annotated[str | None, _option("logits (the default), probabilities, top or label.")] = None
    scores_key: Annotated[str | None, _option("which output has the scores, if several could.", metavar="KEY")] = None

    @property
    def _stated(self) -> dict[str, Any]:
        """As `load_model` takes them."""
        return {field.name: getattr(self, field.name) for field in fields(_Description)} | {
            "input_size": _numbers("--input-size", self.input_size, int),
            "mean": _numbers("--mean", self.mean, float),
            "std": _numbers("--std", self.std, float),
            "crop": _fraction(self.crop),
            "squash": self.squash or None,
            "bgr": self.bgr or None,
        }

    def _load(self, name: str | None, weights: Path | None) -> "Classifier":
        if name is None and (weights or any(value is not None for value in self._stated.values())):
            raise OnepixError("These options describe your own model; name it with --model.")
        return open_model(DEFAULT_MODEL if name is None else name, weights=weights, **self._stated)


@dataclass(frozen=True)
class ModelOptions(_Description):
    model: Annotated[str | None, typer.Option(help=MODEL_HELP)] = None
    weights: Annotated[Path | None, _option(WEIGHTS_HELP)] = None

    def open(self) -> "Classifier":
        return self._load(self.model, self.weights)


@dataclass(frozen=True)
class ManyModelOptions(_Description):
    model: Annotated[list[str] | None, typer.Option(help=f"{MODEL_HELP} Repeatable.")] = None
    weights: Annotated[list[Path] | None, _option(f"{WEIGHTS_HELP} Repeatable.")] = None

    def open(self) -> list["Classifier"]:
        """One model with each of the weights, or the models and the weights in pairs."""
        names: Sequence[str | None] = self.model or (None,)
        files: Sequence[Path | None] = self.weights or (None,)
        if 1 < len(names) != len(files) > 1:
            raise OnepixError("Give one --model for all the --weights, or one for each.")
        count = max(len(names), len(files))
        models = [self._load(names[index % len(names)], files[index % len(files)]) for index in range(count)]
        if len(files) == 1:
            return models
        return [model.named(name) for model, name in zip(models, _short_names(self.weights or []), strict=True)]


def _short_names(files: Sequence[Path]) -> list[str]:
    """The files' names, with as many folders as it takes to tell them apart."""
    paths = [file.absolute().parts for file in files]
    for length in range(1, max(map(len, paths)) + 1):
        if len(set(names := ["/".join(parts[-length:]) for parts in paths])) == len(paths):
            return names
    raise OnepixError("--weights names one file twice.")


def _numbers(option: str, text: str | None, kind: type) -> tuple[Any, ...] | None:
    try:
        return None if text is None else tuple(map(kind, re.split(r"[\s,x×]+", text.lower().strip("()[], "))))
    except ValueError:
        raise OnepixError(f"{option} takes numbers with commas between them, not '{text}'.") from None


def _fraction(text: str | None) -> float | None:
    try:
        return None if text is None else float(Fraction(text))
    except (ValueError, ZeroDivisionError):
        raise OnepixError(f"--crop takes a share such as 0.875 or 224/256, not '{text}'.") from None
