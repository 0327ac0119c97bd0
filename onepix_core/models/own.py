"""A user's own model: weights for a known architecture, a Python factory, or an ONNX file."""

import re
import runpy
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from onepix_core.errors import OnepixError, unknown
from onepix_core.files import read_text
from onepix_core.models.class_names import imagenet_labels
from onepix_core.models.classifier import Classifier
from onepix_core.models.names_file import parse_names
from onepix_core.models.network import copy_module
from onepix_core.models.onnx_model import onnx_classifier
from onepix_core.models.registry import MODELS, TIMM_PREFIX
from onepix_core.models.spec import ModelSpec

TORCHVISION_PREFIX = "torchvision:"
_FACTORY = re.compile(r"(?P<source>.+\.py|[A-Za-z_][\w.]*):(?P<function>[A-Za-z_]\w*)")
_REQUIRED = ("labels", "input_size", "mean", "std")


def is_own(name: str, stated: dict[str, Any]) -> bool:
    if name.startswith(TIMM_PREFIX):
        return "weights" in stated
    return name.startswith(TORCHVISION_PREFIX) or name.lower().endswith(".onnx") or bool(_FACTORY.fullmatch(name))


def refuse_statements(name: str, stated: dict[str, Any]) -> None:
    """Raise an error if the user describes a model that brings its own description."""
    if stated:
        hint = f"write {TIMM_PREFIX}NAME or {TORCHVISION_PREFIX}NAME with --weights for your own"
        if list(stated) == ["labels"]:
            hint = "a table of the images’ labels goes in --csv"
        what = "is a built-in model" if name in MODELS else "brings its own record"
        raise OnepixError(f"{name} {what}, so it takes no {_option(next(iter(stated)))}; {hint}.")


def load_own(name: str, stated: dict[str, Any]) -> Classifier:
    """`stated` is what the user says of the model: `weights`, and the arguments of `ModelSpec.of_user`."""
    if name.startswith((TIMM_PREFIX, TORCHVISION_PREFIX)):
        weights = Path(stated.get("weights", "")).expanduser()
        spec = _spec(name, f"{name} ({weights.name})", stated, ("weights", *_REQUIRED))
        model = Classifier.from_spec(spec, _with_weights(name, weights, len(spec.labels)))
    elif factory := _FACTORY.fullmatch(name):
        made, short_name = _call_factory(**factory.groupdict()), Path(name).name
        if isinstance(made, Classifier):
            refuse_statements(name, stated)
            return replace(made, spec=replace(made.spec, name=short_name)) if made.name == "custom" else made
        if "weights" in stated:
            raise OnepixError("A factory loads its own weights, so it takes no --weights.")
        model = Classifier.from_spec(_spec(name, short_name, stated, _REQUIRED), copy_module(made))
    else:
        model = onnx_classifier(Path(name).expanduser(), _spec(name, Path(name).name, stated, _REQUIRED))
    model.check(steady=False)
    return model


def _option(field: str) -> str:
    return "--" + field.replace("_", "-")


def _spec(typed: str, name: str, stated: dict[str, Any], required: Sequence[str]) -> ModelSpec:
    if missing := [_option(field) for field in required if field not in stated]:
        raise OnepixError(f"{typed} needs {', '.join(missing)}: onepix does not guess how a model was trained.")
    described = {field: value for field, value in stated.items() if field not in ("weights", "labels")}
    return ModelSpec.of_user(name, labels=_labels(stated["labels"]), **described)


def _labels(given: Sequence[str] | str | Path) -> list[str]:
    if not isinstance(given, str | Path):
        return list(given)
    if given == "imagenet":
        return imagenet_labels()
    if "," in str(given) and not Path(str(given)[:200]).is_file():
        return parse_names(str(given), "--labels")
    return parse_names(read_text(Path(given).expanduser()), f"'{given}'")


def _call_factory(source: str, function: str) -> Any:
    """Run the user's own function that builds a model. Pages and stored files can never name one."""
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
