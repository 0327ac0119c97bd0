"""Build one of timm's or torchvision's networks to suit a user's weights."""

from itertools import product

from torch import nn

from onepix_core.errors import OnepixError, unknown
from onepix_core.models.checkpoint import Checkpoint, DoesNotFit


def build_to_fit(name: str, checkpoint: Checkpoint, classes: int, within: str) -> tuple[nn.Module, str]:
    """The network with the weights in it, and their prefix. It may take grey, and have one logit for two classes."""
    may_be_grey = any(entry.tensor.ndim == 4 and entry.tensor.shape[1] == 1 for entry in checkpoint.entries.values())
    problems = []
    for channels, outputs in product((3, 1) if may_be_grey else (3,), (2, 1) if classes == 2 else (classes,)):
        body = _build(name, outputs, channels)
        try:
            return body, checkpoint.put_into(body, f"{name} with {classes} labels", within)
        except DoesNotFit as problem:
            problems.append(str(problem))
    raise OnepixError(
        f"{min(problems, key=len)} If you changed its layers, build it in a function: --model FILE.py:FUNCTION."
    )


def _build(name: str, outputs: int, channels: int) -> nn.Module:
    library, _, architecture = name.partition(":")
    if library == "timm":
        import timm

        if not timm.is_model(architecture):
            raise unknown("timm architecture", architecture, timm.list_models())
        return timm.create_model(architecture, num_classes=outputs, in_chans=channels)
    from torchvision import models

    if architecture not in (known := models.list_models(models)):
        raise unknown("torchvision classifier", architecture, known)
    if architecture in ("inception_v3", "googlenet"):
        raise OnepixError(f"Weights do not say whether {name} had transform_input on; build it in a FILE.py:FUNCTION.")
    body: nn.Module = models.get_model(architecture, num_classes=outputs)
    first = next(layer for layer in body.modules() if isinstance(layer, nn.Conv2d))
    first.in_channels, first.weight = channels, nn.Parameter(first.weight[:, :channels].clone())
    return body
