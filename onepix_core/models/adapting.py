"""Make any module take RGB and return one tensor, so that scoring and saliency treat all modules alike.

It is done with two hooks, since a wrapper would change the names of the layers and of the weights.
"""

import io
import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from onepix_core.errors import OnepixError
from onepix_core.models.spec import ModelSpec

_MARK = "onepix_adapted"


def adapted(body: nn.Module, spec: ModelSpec) -> nn.Module:
    """`body` itself, unless it is TorchScript. One that was adapted before is left as it is."""
    if isinstance(body, torch.jit.ScriptModule):
        body = Scripted(body)
    if _MARK not in vars(body):
        vars(body)[_MARK] = True
        if spec.input_channels == 1 or spec.bgr:
            mixing = torch.full((1, 3), 1 / 3) if spec.input_channels == 1 else torch.eye(3).flip(0)
            body.register_forward_pre_hook(partial(_mix_channels, mixing[:, :, None, None]), prepend=True)
        body.register_forward_hook(partial(_find_scores, spec))
    return body


def takes_grey(module: nn.Module) -> bool:
    """Whether its first convolution has one input channel, and it fails on three."""
    first = next((weight for weight in module.parameters() if weight.ndim > 1), None)
    if first is None or first.ndim != 4 or first.shape[1] != 1:
        return False
    try:
        with torch.inference_mode():
            module.eval()(torch.zeros(1, 3, 64, 64))
    except Exception as error:  # one that makes its own grey can only fail later, on the size
        return "channels" in str(error)
    return False


class Scripted(nn.Module):
    """A TorchScript module takes no hooks, and cannot be sent to a worker. This one does and can."""

    def __init__(self, script: nn.Module) -> None:
        super().__init__()
        self.script = script

    def forward(self, images: Tensor) -> Any:
        return self.script(images)

    def __getstate__(self) -> dict[str, Any]:
        with warnings.catch_warnings(action="ignore"):  # that TorchScript is deprecated
            torch.jit.save(self.script, saved := io.BytesIO())
        return vars(self) | {"_modules": {}, "saved": saved.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        saved = state.pop("saved")
        vars(self).update(state)
        with warnings.catch_warnings(action="ignore"):
            self.script = torch.jit.load(io.BytesIO(saved))


def _mix_channels(mixing: Tensor, _: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """As a convolution, which fast scoring can follow pixel by pixel. A flip or a slice it cannot."""
    (images,) = inputs
    return nn.functional.conv2d(images, mixing.to(images.device, images.dtype))


def _find_scores(spec: ModelSpec, _: nn.Module, __: object, output: Any) -> Any:
    """Among several outputs: the one that was named, or `logits`, or the only one with a score for each class."""
    if isinstance(output, Tensor) or spec.outputs in ("label", "top"):
        return output
    if isinstance(output, tuple | list):
        named = dict(enumerate(output)) | (output._asdict() if hasattr(output, "_asdict") else {})
    else:
        named = dict(output) if isinstance(output, Mapping) else getattr(output, "__dict__", {})
    tensors = {str(key): value for key, value in named.items() if isinstance(value, Tensor)}
    if spec.scores_key is None:
        if isinstance(logits := getattr(output, "logits", tensors.get("logits")), Tensor):
            return logits
        for width in (2, 1) if len(spec.labels) == 2 else (len(spec.labels),):
            fitting = {id(each): each for each in tensors.values() if each.ndim and each.shape[1:].numel() == width}
            if len(fitting) == 1:
                return fitting.popitem()[1]
            if fitting:
                break
    elif spec.scores_key in tensors:
        return tensors[spec.scores_key]
    if not tensors:
        return output  # checked_scores says what is wrong with it
    found = ", ".join(f"{key} {tuple(tensor.shape[1:])}" for key, tensor in tensors.items())
    raise OnepixError(
        f"The model returns {found} for each image. Name the one that holds the scores of the {len(spec.labels)} "
        "classes with scores_key= or --scores-key."
    )
