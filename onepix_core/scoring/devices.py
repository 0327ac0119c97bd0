"""Score on a GPU. There, large plain batches are quick, and windows would only add traffic."""

from collections.abc import Callable
from threading import Lock
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError, unknown
from onepix_core.models.network import Network, copy_module

DEVICES = ("auto", "cpu", "cuda", "mps")
_PRESENT: dict[str, Callable[[], bool]] = {
    "cuda": lambda: torch.cuda.is_available(),
    "mps": lambda: torch.backends.mps.is_available(),
    "cpu": lambda: True,
}
_copies: WeakKeyDictionary[Network, dict[str, torch.nn.Module]] = WeakKeyDictionary()
_copying = Lock()


def choose_device(name: str) -> str:
    if name not in DEVICES:
        raise unknown("device", name, DEVICES)
    if name == "auto":
        return next(device for device, is_present in _PRESENT.items() if is_present())
    if not _PRESENT[name]():
        raise OnepixError(f"PyTorch finds no {name} device on this computer; use cpu.")
    return name


def forward_on(network: Network, device: str) -> Callable[[Pixels], Tensor]:
    with _copying:
        copies = _copies.setdefault(network, {})
        if device not in copies:
            copies[device] = copy_module(network.body).to(device)

    def forward(images: Pixels) -> Tensor:
        # TensorFloat-32 keeps only three digits, which would report successes that the final check rejects.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            scores: Tensor = copies[device](network.normalise(images).contiguous().to(device))
        return scores

    return forward
