"""A user's own model: weights for a known architecture, a Python factory, an ONNX file, or from Hugging Face."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from torch import nn

from onepix_core.arrays import Progress
from onepix_core.errors import OnepixError
from onepix_core.files import read_text
from onepix_core.models.adapting import takes_grey
from onepix_core.models.architectures import build_to_fit
from onepix_core.models.card import CARD_FILE
from onepix_core.models.checkpoint import SUFFIXES, Checkpoint, DoesNotFit
from onepix_core.models.class_names import imagenet_labels
from onepix_core.models.classifier import Classifier
from onepix_core.models.names_file import parse_names
from onepix_core.models.network import copy_module
from onepix_core.models.onnx_model import OnnxInput, onnx_classifier
from onepix_core.models.own_code import CODE, call_factory, find_transform
from onepix_core.models.registry import MODELS, TIMM_PREFIX
from onepix_core.models.spec import ModelSpec, WeightsFile
from onepix_core.models.stated import Stated, stated_spec
from onepix_core.models.weights import note_file

TORCHVISION_PREFIX, HF_PREFIX = "torchvision:", "hf:"
_OWN_HINT = f"write {TIMM_PREFIX}NAME or {TORCHVISION_PREFIX}NAME as the model"
_ABOUT_FILES = ("weights", "weights_key", "labels")


def is_own(name: str, stated: dict[str, Any]) -> bool:
    if name.startswith(TIMM_PREFIX):
        return "weights" in stated
    is_file = name.lower().endswith(".onnx") or bool(CODE.fullmatch(name))
    return name.startswith(TORCHVISION_PREFIX) or is_file or _is_hugging_face(name)


def _is_hugging_face(name: str) -> bool:
    folder = Path(name).expanduser()
    is_folder = name and name not in MODELS and (folder / "config.json").is_file() and not (folder / CARD_FILE).exists()
    return name.startswith(HF_PREFIX) or bool(is_folder)


def refuse_bare_weights(name: str) -> None:
    if name.lower().endswith(SUFFIXES) and not Path(name).expanduser().is_dir():
        raise OnepixError(
            f"'{name}' does not say which network it is for. Give it as --weights, and name the network as "
            f"--model {TORCHVISION_PREFIX}NAME, {TIMM_PREFIX}NAME or FILE.py:FUNCTION. "
            "For a TorchScript file, let the function return torch.jit.load(FILE)."
        )


def refuse_statements(name: str, stated: dict[str, Any]) -> None:
    """Raise an error if the user describes a model that brings its own description."""
    if stated:
        hint = f"for your own, {_OWN_HINT}"
        if list(stated) == ["labels"]:
            hint = "a table of the images’ labels goes in --csv"
        what = "is a built-in model" if name in MODELS else "brings its own record"
        refused = next((field for field in stated if field != "weights"), "weights")
        raise OnepixError(f"{name} {what}, so it takes no {_option(refused)}; {hint}.")


def load_own(name: str, stated: dict[str, Any], on_progress: Progress | None) -> Classifier:
    """`stated` is what the user says of the model: `labels`, `weights`, `weights_key`, and the fields of `Stated`."""
    if "weights_key" in stated and "weights" not in stated:
        raise OnepixError("--weights-key picks among the weights in a file; name that with --weights.")
    if _is_hugging_face(name):
        return _from_hugging_face(name, stated, on_progress)
    if name.startswith((TIMM_PREFIX, TORCHVISION_PREFIX)):
        model = _from_architecture(name, stated)
    elif code := CODE.fullmatch(name):
        made = call_factory(**code.groupdict())
        if isinstance(made, Classifier):
            refuse_statements(name, stated)
            return made.named(Path(name).name) if made.name == "custom" else made
        model = _from_module(name, copy_module(made), stated)
    else:
        model = _from_onnx(name, stated)
    model.check(steady=False)
    return model


def with_other_weights(model: Classifier, stated: dict[str, Any]) -> Classifier:
    """A freshly loaded model that keeps its labels and preprocessing, and takes the weights that were stated."""
    if not model.network:
        raise OnepixError(f"{model.name} takes no --weights.")
    checkpoint = Checkpoint.read(Path(stated["weights"]).expanduser())
    try:
        prefix = checkpoint.put_into(model.network.body, model.name, stated.get("weights_key", ""))
    except DoesNotFit as error:
        raise OnepixError(f"{error} If it is your own network, {_OWN_HINT}.") from None
    return Classifier.from_spec(_noting(model.spec, note_file(checkpoint.path, prefix)), model.network.body)


def _from_architecture(name: str, stated: dict[str, Any]) -> Classifier:
    _require(name, stated, ("weights",))
    checkpoint = Checkpoint.read(Path(stated["weights"]).expanduser())
    labels, within = _labels(stated["labels"]), stated.get("weights_key", "")
    body, prefix = build_to_fit(name, checkpoint, len(labels), within)
    return _classifier(name, body, stated | {"labels": labels}, note_file(checkpoint.path, prefix))


def _from_module(name: str, body: nn.Module, stated: dict[str, Any]) -> Classifier:
    _require(name, stated)
    if "weights" not in stated:
        return _classifier(Path(name).name, body, stated)
    checkpoint = Checkpoint.read(Path(stated["weights"]).expanduser())
    prefix = checkpoint.put_into(body, name, stated.get("weights_key", ""))
    return _classifier(Path(name).name, body, stated, note_file(checkpoint.path, prefix))


def _classifier(name: str, body: nn.Module, stated: dict[str, Any], file: WeightsFile | None = None) -> Classifier:
    spec = _spec(name, ({"channels": 1} if takes_grey(body) else {}) | stated)
    return Classifier.from_spec(_noting(spec, file), body)


def _from_hugging_face(name: str, stated: dict[str, Any], on_progress: Progress | None) -> Classifier:
    from onepix_core.models import hugging_face  # it imports torchvision, which takes a second

    source = name.removeprefix(HF_PREFIX)
    if not source:
        raise OnepixError(f"{HF_PREFIX} needs a model's name after it, as in {HF_PREFIX}microsoft/resnet-50.")
    if (folder := Path(source).expanduser()).is_dir():
        source, name = str(folder), f"{folder.resolve().name}/"
    body, file = hugging_face.load_network(source, on_progress), None
    if "weights" in stated:
        checkpoint = Checkpoint.read(Path(stated["weights"]).expanduser())
        body, prefix = hugging_face.with_weights(body, checkpoint, name, stated.get("weights_key", ""))
        file = note_file(checkpoint.path, prefix)
    stated = {"labels": hugging_face.labels_of(body)} | stated
    if stated.keys() - set(_ABOUT_FILES):
        _require(name, stated)
        spec = _spec(name, stated)
    else:
        spec = ModelSpec(name, tuple(_labels(stated["labels"])), **hugging_face.preprocessing_of(source)._asdict())
    return Classifier.from_spec(_noting(replace(spec, source="huggingface"), file), body)


def _noting(spec: ModelSpec, file: WeightsFile | None) -> ModelSpec:
    return replace(spec, name=f"{spec.name} ({file.path.name})", weights_file=file) if file else spec


def _from_onnx(name: str, stated: dict[str, Any]) -> Classifier:
    if "weights" in stated:
        raise OnepixError("An ONNX file holds its own weights, so it takes no --weights.")
    path = Path(name).expanduser()
    expected = OnnxInput.of(path)
    stated = expected.completed(stated)
    _require(name, stated)
    return onnx_classifier(path, expected, replace(_spec(path.name, stated), weights_file=note_file(path)))


def _option(field: str) -> str:
    return "--" + field.replace("_", "-")


def _require(name: str, stated: dict[str, Any], first: Sequence[str] = ()) -> None:
    scaling = () if stated.get("input_range") == 255 else ("mean", "std")
    required = (*first, "labels", *(() if "preprocess" in stated else ("input_size", *scaling)))
    if missing := [_option(field) for field in required if field not in stated]:
        other_way = " Or give its transform, as --preprocess FILE.py:NAME." if "--mean" in missing else ""
        raise OnepixError(
            f"{name} needs {', '.join(missing)}: onepix does not guess how a model was trained.{other_way}"
        )


def _spec(name: str, stated: dict[str, Any]) -> ModelSpec:
    described = {field: value for field, value in stated.items() if field not in _ABOUT_FILES}
    if isinstance(transform := described.get("preprocess"), str):
        described["preprocess"] = find_transform(transform)
    return stated_spec(name, _labels(stated["labels"]), cast(Stated, described))


def _labels(given: Sequence[str] | str | Path) -> list[str]:
    if not isinstance(given, str | Path):
        return list(given)
    if given == "imagenet":
        return imagenet_labels()
    if "," in str(given) and not Path(str(given)[:200]).is_file():
        return parse_names(str(given), "--labels")
    return parse_names(read_text(Path(given).expanduser()), f"'{given}'")
