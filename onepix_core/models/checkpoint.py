"""Find a network's weights in a user's file, wherever a training loop put them and whatever prefix it gave them."""

import pickle
import re
import shlex
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from onepix_core.errors import OnepixError

SUFFIXES = (".safetensors", ".pt", ".pth", ".ckpt", ".tar", ".bin")
LISTED = 3
DEEPEST = 3
_PLAIN_VALUES: list[Any] = [
    *(Namespace, np.float64(0).__reduce__()[0], np.dtype),
    *(type(np.dtype(kind)) for kind in (np.float32, np.float64, np.int32, np.int64)),
]
"""Training loops save their options and a NumPy score beside the weights. Building these runs no code of the file's."""
_CONVERT = (
    "import sys, torch; c = torch.load(sys.argv[1], 'cpu', weights_only=False); "
    "keys = ('state_dict', 'model_state_dict', 'model', 'net') if isinstance(c, dict) else (); "
    "c = next((c[k] for k in keys if k in c), c); "
    "torch.save(getattr(c, 'state_dict', lambda: c)(), sys.argv[2])"
)


class DoesNotFit(OnepixError):
    """The file is sound, but is for another network."""


@dataclass(frozen=True)
class Entry:
    holder: str
    """The keys of the dictionaries round it, as in "state_dict."."""
    key: str
    """As saved, as in "model.conv1.weight"."""
    tensor: Tensor


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    entries: dict[str, Entry]
    """By their whole names, as in "state_dict.model.conv1.weight"."""

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise OnepixError(f"There is no file '{path}'.")
        entries = {plain_key(entry.holder + entry.key): entry for entry in _entries(_load(path), "")}
        if not entries:
            raise OnepixError(f"'{path}' holds no state dict; save the weights with torch.save(model.state_dict(), …).")
        return cls(path, entries)

    def under(self, prefix: str) -> dict[str, Tensor]:
        found = ((name, entry) for name, entry in self.entries.items() if name.startswith(prefix))
        return {name.removeprefix(prefix): entry.tensor for name, entry in found}

    def put_into(self, module: nn.Module, what: str, within: str = "") -> str:
        """Load the weights, and return the prefix that they had. `within` picks one of several sets."""
        wanted = {plain_key(key): tensor for key, tensor in module.state_dict().items()}
        prefixes = self._likely_prefixes(wanted, within)
        differences = [_differences(wanted, self._beside(prefix, wanted)) for prefix in prefixes]
        if not (fitting := [prefix for prefix, found in zip(prefixes, differences, strict=True) if not found]):
            raise DoesNotFit(f"'{self.path}' does not fit {what}. {differences[0]}")
        first, *others = (self.under(prefix) for prefix in fitting)
        if any(not first[key].equal(other[key]) for other in others for key in wanted.keys() & first & other.keys()):
            choices = " or ".join(prefix.rstrip(".") for prefix in fitting)
            raise OnepixError(f"'{self.path}' holds several sets of weights; choose with --weights-key {choices}.")
        module.load_state_dict({key: first.get(plain_key(key), old) for key, old in module.state_dict().items()})
        return fitting[0]

    def _likely_prefixes(self, wanted: dict[str, Tensor], within: str) -> list[str]:
        """Those under which at least half as many of the network's keys stand as under the best, the best first."""
        counts: Counter[str] = Counter()
        for name in self.entries:
            starts = (0, *(dot.end() for dot in re.finditer(r"\.", name)))
            counts.update(name[:start] for start in starts if name[start:] in wanted)
        if within:
            named = f"{within.rstrip('.')}."
            exact = Counter({prefix: count for prefix, count in counts.items() if prefix.startswith(named)})
            counts = exact or Counter({prefix: count for prefix, count in counts.items() if f".{named}" in prefix})
            if not counts:
                raise OnepixError(f"'{self.path}' has no weights under '{within}'.")
        most = max(counts.values(), default=0)
        return [prefix for prefix, count in counts.most_common() if 2 * count >= most] or [""]

    def _beside(self, prefix: str, wanted: dict[str, Tensor]) -> dict[str, Tensor]:
        """The tensors under `prefix`, but not those of other dictionaries, such as an optimizer's."""
        holders = {self.entries[prefix + key].holder for key in wanted if prefix + key in self.entries}
        found = self.under(prefix).items()
        return {key: tensor for key, tensor in found if not holders or self.entries[prefix + key].holder in holders}


def plain_key(key: str) -> str:
    """Without the step that `torch.compile` puts in."""
    return key.replace("_orig_mod.", "")


def _load(path: Path) -> Any:
    try:
        if path.suffix.lower() == ".safetensors":
            return load_file(path)
        with warnings.catch_warnings(action="ignore"), torch.serialization.safe_globals(_PLAIN_VALUES):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a bad byte leads to any kind of error
        is_pickle = isinstance(error, pickle.UnpicklingError) and _starts_as_a_checkpoint(path)
        if not is_pickle and "TorchScript" not in str(error):
            raise OnepixError(f"'{path}' is damaged, or is not a file of weights.") from error
        converted = path.with_name(path.name.partition(".")[0] + "-weights.pt")
        raise OnepixError(
            f"'{path}' holds more than weights, and opening the rest could run code. If you trust it, convert it "
            f'beside the code that made it:\n  python -c "{_CONVERT}" {shlex.join([str(path), str(converted)])}'
        ) from error


def _starts_as_a_checkpoint(path: Path) -> bool:
    """As a zip archive, or as the bare pickle that PyTorch wrote before 1.6."""
    with path.open("rb") as file:
        return file.read(2).startswith((b"PK", b"\x80"))


def _entries(saved: Any, holder: str, depth: int = 0) -> Iterator[Entry]:
    if isinstance(saved, Mapping) and depth <= DEEPEST:
        for key, value in saved.items():
            if isinstance(value, Tensor):
                yield Entry(holder, str(key), value)
            else:
                yield from _entries(value, f"{holder}{key}.", depth + 1)


def _differences(wanted: dict[str, Tensor], found: dict[str, Tensor]) -> str:
    """In words, or nothing if they fit. A file may lack BatchNorm's counter, or one name of a shared weight."""
    present = {wanted[key].data_ptr() for key in wanted.keys() & found}
    kinds = {
        "Other shapes": [
            f"{key} is {tuple(found[key].shape)} in the file and {tuple(tensor.shape)} in the network"
            for key, tensor in wanted.items()
            if key in found and found[key].shape != tensor.shape
        ],
        "Missing from the file": [
            key
            for key, tensor in wanted.items()
            if tensor.data_ptr() not in present and not key.endswith("num_batches_tracked")
        ],
        "Only in the file": [key for key in found if key not in wanted],
    }
    return " ".join(
        f"{kind}: {', '.join(keys[:LISTED])}{f' and {len(keys) - LISTED} more' if keys[LISTED:] else ''}."
        for kind, keys in kinds.items()
        if keys
    )
