"""`load_model`: from a name or a folder to a classifier."""

import os
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from onepix_core.arrays import Progress
from onepix_core.errors import OnepixError, unknown
from onepix_core.models import car_colour, own
from onepix_core.models.card import WEIGHTS_FILE, Card
from onepix_core.models.classifier import Classifier
from onepix_core.models.masked import Masked
from onepix_core.models.registry import DEFAULT_MODEL, MODELS, TIMM_PREFIX, built_in_name, is_bundled
from onepix_core.models.variants import VARIANTS
from onepix_core.paths import ASSETS

Module = TypeVar("Module", bound=nn.Module)


def load_model(
    name: str | os.PathLike[str] = DEFAULT_MODEL, *, on_progress: Progress | None = None, **stated: Any
) -> Classifier:
    """Load a model by its name or from its files.

    Args:
        name: A built-in model, `timm:NAME`, or a folder from `onepix train`. Your own model is `hf:NAME` or a Hugging
            Face folder, `FILE.py:FUNCTION`, `FILE.onnx`, or `timm:NAME` or `torchvision:NAME` with `weights=`.
        on_progress: Called with (bytes, total) during a download.
        stated: For your own model: `weights`, a checkpoint or a safetensors file, `weights_key` if that holds several
            sets, and the arguments of `Classifier.from_module`.

    Example:
        `load_model("resnet18")`
    """
    name, stated = os.fspath(name), {field: value for field, value in stated.items() if value is not None}
    if own.is_own(name, stated):
        return own.load_own(name, stated, on_progress)
    own.refuse_bare_weights(name)
    if "weights" in stated and stated.keys() <= {"weights", "weights_key"}:
        return own.with_other_weights(load_model(name, on_progress=on_progress), stated)
    own.refuse_statements(name, stated)
    if name.lower().replace("color", "colour") == car_colour.NAME:
        return car_colour.load_car_colour()
    short_name = built_in_name(name)
    folder = Path(name).expanduser()
    if short_name and (name == short_name or not folder.is_dir()):
        record = MODELS[short_name]
        if record.source == "bundled":
            return _load_folder(ASSETS / "models" / record.weights, short_name)
        return _load_pretrained(record.source, record.weights, short_name, on_progress)
    if name.startswith(TIMM_PREFIX):
        return _load_pretrained("timm", name.removeprefix(TIMM_PREFIX), name, on_progress)
    if name and folder.is_dir():
        return _load_folder(folder, folder.resolve().name + "/")  # the slash keeps it apart from built-in names
    raise unknown("model", name, MODELS, f"`onepix models` lists them; {TIMM_PREFIX}NAME and a model folder work too.")


def bundled_peers(model: Classifier) -> list[str]:
    """The other bundled models with this input size and these classes."""
    cards = {name: Card.read(ASSETS / "models" / MODELS[name].weights) for name in filter(is_bundled, MODELS)}
    alike = (name for name, c in cards.items() if (c.labels, (c.input_size,) * 2) == (model.labels, model.input_size))
    return [name for name in alike if name != model.name]


def _load_pretrained(source: str, weights: str, name: str, on_progress: Progress | None) -> Classifier:
    from onepix_core.models import pretrained  # timm takes seconds to import, and the bundled model needs none

    load = pretrained.load_timm if source == "timm" else pretrained.load_torchvision
    return load(weights, name, on_progress)


def _load_folder(folder: Path, name: str) -> Classifier:
    card = Card.read(folder)
    body = VARIANTS[card.architecture].build(1 if card.one_logit else len(card.labels), card.input_size)
    model = Classifier.from_spec(card.spec(name), load_weights(body, folder))
    return Masked.built_into(model) if card.masked else model


def load_weights(body: Module, folder: Path) -> Module:
    try:
        body.load_state_dict(load_file(folder / WEIGHTS_FILE))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise OnepixError(f"'{folder / WEIGHTS_FILE}' is missing, damaged or does not fit its card.") from error
    return body
