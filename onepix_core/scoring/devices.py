"""Score on a GPU. There, large plain batches are quick, and windows would only add traffic."""

import os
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
_one_at_a_time = Lock()
"""cuDNN's flags belong to the whole process, and two threads on MPS can abort it."""


def check_device_name(name: str) -> None:
    if name not in DEVICES:
        raise unknown("device", name, DEVICES)


def choose_device(name: str) -> str:
    """`auto` is ONEPIX_DEVICE, which `onepix app --device` sets, or else CUDA if present. MPS must be named."""
    name = os.environ.get("ONEPIX_DEVICE", name) if name == "auto" else name
    check_device_name(name)
    if name == "auto":
        return "cuda" if _PRESENT["cuda"]() else "cpu"
    if not _PRESENT[name]():
        raise OnepixError(f"PyTorch finds no {name} device on this computer; use cpu.")
    return name


def forward_on(network: Network, device: str) -> Callable[[Pixels], Tensor]:
    with _one_at_a_time:
        copies = _copies.setdefault(network, {})
        if device not in copies:
            copies[device] = copy_module(network.body).to(device)

    def forward(images: Pixels) -> Tensor:
        inputs = network.normalise(images).contiguous()
        # TensorFloat-32 keeps only three digits, which would report successes that the final check rejects.
        exact = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
        with _one_at_a_time, torch.inference_mode(), exact:
            scores: Tensor = copies[device](inputs.to(device)).cpu()
        return scores

    return forward
