"""A user's own model: weights for a known architecture, a Python factory, or an ONNX file."""

import re
import runpy
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from onepix_core.errors import OnepixError, unknown
from onepix_core.images.fitting import Fit
from onepix_core.models.class_names import imagenet_labels
from onepix_core.models.classifier import Classifier, Outputs
from onepix_core.models.names_file import parse_names
from onepix_core.models.onnx_model import OnnxModel
from onepix_core.models.registry import MODELS, TIMM_PREFIX
from onepix_core.text_files import read_text

TORCHVISION_PREFIX = "torchvision:"
_FACTORY = re.compile(r"(?P<source>.+\.py|[A-Za-z_][\w.]*):(?P<function>[A-Za-z_]\w*)")
INTERPOLATIONS = ("bicubic", "bilinear", "nearest", "lanczos")
_REQUIRED = ("labels", "input_size", "mean", "std")


@dataclass(frozen=True)
class Stated:
    """What the user says about their model. None of it is ever guessed."""

    weights: str | Path | None = None
    labels: Sequence[str] | str | Path | None = None
    """The names in the order of the outputs: a list, a file of names, "a,b,c", or "imagenet"."""
    input_size: int | tuple[int, int] | None = None
    mean: Sequence[float] | None = None
    std: Sequence[float] | None = None
    outputs: Outputs | None = None
    crop: float | None = None
    """The central share of a scaled picture that is kept, such as 0.875; by default all of it."""
    squash: bool | None = None
    """Scale each side on its own, and not the shorter side with the longer one cropped."""
    interpolation: str | None = None

    @property
    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) is not None]


def is_own(name: str, stated: Stated) -> bool:
    if name.startswith(TIMM_PREFIX):
        return stated.weights is not None
    return name.startswith(TORCHVISION_PREFIX) or name.lower().endswith(".onnx") or bool(_FACTORY.fullmatch(name))


def refuse_statements(name: str, stated: Stated) -> None:
    if stated.given:
        hint = f"write {TIMM_PREFIX}NAME or {TORCHVISION_PREFIX}NAME with --weights for your own"
        if stated.given == ["labels"]:
            hint = "a table of the images’ labels goes in --csv"
        what = "is a built-in model" if name in MODELS else "brings its own record"
        raise OnepixError(f"{name} {what}, so it takes no {_option(stated.given[0])}; {hint}.")


def load_own(name: str, stated: Stated) -> Classifier:
    if name.startswith((TIMM_PREFIX, TORCHVISION_PREFIX)):
        settings = _settings(name, stated, ("weights", *_REQUIRED))
        body = _with_weights(name, Path(stated.weights or "").expanduser(), len(settings["labels"]))
        model = Classifier.from_module(body, name=f"{name} ({Path(stated.weights or '').name})", **settings)
    elif factory := _FACTORY.fullmatch(name):
        made, short_name = _call_factory(**factory.groupdict()), Path(name).name
        if isinstance(made, Classifier):
            refuse_statements(name, stated)
            return replace(made, name=short_name) if made.name == "custom" else made
        if stated.weights:
            raise OnepixError("A factory loads its own weights, so it takes no --weights.")
        model = Classifier.from_module(made, name=short_name, **_settings(name, stated, _REQUIRED))
    else:
        settings = _settings(name, stated, _REQUIRED)
        model = OnnxModel.read(Path(name).expanduser(), settings.pop("mean"), settings.pop("std")).classifier(
            **settings
        )
    if not 0 < (crop := 1.0 if stated.crop is None else stated.crop) <= 1:
        raise OnepixError(f"crop should be above 0 and at most 1, not {crop}.")
    if (interpolation := stated.interpolation or model.fit.interpolation) not in INTERPOLATIONS:
        raise unknown("interpolation", interpolation, INTERPOLATIONS)
    model = replace(model, fit=Fit(model.input_size, crop, interpolation, bool(stated.squash)))
    model.try_out()
    return model


def _option(field: str) -> str:
    return "--" + field.replace("_", "-")


def _settings(name: str, stated: Stated, required: Sequence[str]) -> dict[str, Any]:
    if missing := [_option(field) for field in required if field not in stated.given]:
        raise OnepixError(f"{name} needs {', '.join(missing)}: onepix does not guess how a model was trained.")
    plain = {field: getattr(stated, field) for field in ("input_size", "mean", "std")}
    return plain | {"labels": _labels(stated.labels or []), "outputs": stated.outputs}


def _labels(given: Sequence[str] | str | Path) -> list[str]:
    if not isinstance(given, str | Path):
        return list(given)
    if given == "imagenet":
        return imagenet_labels()
    if "," in str(given) and not Path(str(given)[:200]).is_file():
        return parse_names(str(given), "--labels")
    return parse_names(read_text(Path(given).expanduser()), f"'{given}'")


def _call_factory(source: str, function: str) -> Any:
    """The code is the user's own, named on their own command line. Pages and stored files never name a factory."""
    is_file = source.endswith(".py")
    sys.path.append(str(Path(source).expanduser().resolve().parent if is_file else Path.cwd()))
    try:
        names = runpy.run_path(str(Path(source).expanduser())) if is_file else vars(import_module(source))
        if not callable(names.get(function)):
            raise OnepixError(f"{source} has no function called {function}.")
        made = names[function]()
    except OnepixError:
        raise
    except Exception as error:
        raise OnepixError(f"{source}:{function} failed with {type(error).__name__}: {error}") from error
    if not isinstance(made, Classifier | nn.Module):
        raise OnepixError(f"{source}:{function} returned {type(made).__name__}, not a Classifier or a torch module.")
    return made


def _with_weights(name: str, file: Path, classes: int) -> nn.Module:
    if file.suffix != ".safetensors":
        raise OnepixError(
            f"'{file}' is not a .safetensors file. onepix opens no pickles, since they can run code; "
            "save the weights with safetensors.torch.save_model(model, 'weights.safetensors')."
        )
    try:
        weights = load_file(file)
    except (OSError, SafetensorError) as error:
        raise OnepixError(f"'{file}' is missing or damaged.") from error
    weights = {re.sub(r"^(module\.|_orig_mod\.)+", "", key): tensor for key, tensor in weights.items()}
    problem = ""
    for outputs in (2, 1) if classes == 2 else (classes,):
        body = _architecture(name, outputs)
        try:
            body.load_state_dict(weights)
        except RuntimeError as error:
            problem = problem or str(error).splitlines()[1].strip()[:200]
        else:
            return body
    raise OnepixError(f"'{file}' does not fit {name} with {classes} labels: {problem}")


def _architecture(name: str, outputs: int) -> nn.Module:
    library, _, architecture = name.partition(":")
    if library == "timm":
        import timm

        if not timm.is_model(architecture):
            raise unknown("timm architecture", architecture, timm.list_models())
        return timm.create_model(architecture, num_classes=outputs)
    from torchvision import models

    if architecture not in (known := models.list_models(models)):
        raise unknown("torchvision classifier", architecture, known)
    if architecture in ("inception_v3", "googlenet"):
        raise OnepixError(f"Weights do not say whether {name} had transform_input on; build it in a FILE.py:FUNCTION.")
    body: nn.Module = models.get_model(architecture, num_classes=outputs)
    return body
