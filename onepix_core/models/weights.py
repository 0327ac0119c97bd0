"""Say which weights a model has, and write new ones that the user's own code can load."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from onepix_core.errors import OnepixError
from onepix_core.files import write_whole
from onepix_core.models.adapting import Scripted
from onepix_core.models.checkpoint import Checkpoint, plain_key
from onepix_core.models.classifier import Classifier
from onepix_core.models.spec import WeightsFile


class WeightsHash(NamedTuple):
    sha256: str
    file: str | None
    """The name of the file that `sha256sum` gives this for. With None, it is a hash of the tensors."""


def weights_hash(model: Classifier) -> WeightsHash | None:
    """None for a function, whose weights onepix never sees."""
    if file := model.spec.weights_file:
        return WeightsHash(file.sha256, file.path.name)
    if not (network := model.undefended.network):
        return None
    digest = hashlib.sha256()
    for key, tensor in sorted(_state(network.body).items()):
        digest.update(key.encode())
        digest.update(tensor.contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return WeightsHash(digest.hexdigest(), None)


def note_file(path: Path, prefix: str | None = None) -> WeightsFile:
    with path.open("rb") as file:
        return WeightsFile(path.absolute(), hashlib.file_digest(file, "sha256").hexdigest(), prefix)


def write_weights(model: Classifier, body: nn.Module, path: Path) -> None:
    """Write `body`, a retrained copy of `model.network.body`, as safetensors with the keys of the user's own weights.

    Any other tensors of their state dict, such as a loss's class weights, are kept, so that it loads strictly.
    """
    if (file := model.spec.weights_file) and file.prefix is not None:
        tensors = _under_own_keys(_state(body), file)
    else:
        tensors = _as_transformers_saves(body) if model.spec.source == "huggingface" else _state(body)
    write_whole(path, save({key: tensor.cpu().contiguous().clone() for key, tensor in tensors.items()}))


def _state(body: nn.Module) -> dict[str, Tensor]:
    return (body.script if isinstance(body, Scripted) else body).state_dict()


def _under_own_keys(tensors: dict[str, Tensor], file: WeightsFile) -> dict[str, Tensor]:
    if note_file(file.path).sha256 != file.sha256:
        raise OnepixError(f"'{file.path}' has changed since it was read, so its keys are no longer known.")
    entries = Checkpoint.read(file.path).entries
    new = {f"{file.prefix}{plain_key(key)}": tensor for key, tensor in tensors.items()}
    holders = {entries[name].holder for name in new.keys() & entries}
    return {entry.key: new.get(name, entry.tensor) for name, entry in entries.items() if entry.holder in holders}


def _as_transformers_saves(body: Any) -> dict[str, Tensor]:
    """It renames keys as it loads a file, and names them back as it saves one."""
    with TemporaryDirectory() as folder:
        body.save_pretrained(folder)
        return load((Path(folder) / "model.safetensors").read_bytes())
