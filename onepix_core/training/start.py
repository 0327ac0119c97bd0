"""Start a network from another one's weights."""

import torch
from torch import nn

from onepix_core.models.classifier import Classifier


@torch.no_grad()
def start_from(body: nn.Module, source: Classifier, labels: tuple[str, ...]) -> None:
    """Both have the same layers in the same order.

    A narrowed convolution takes the first channels, as in weight selection (Xu et al., 2023), and a smaller
    kernel the averaged one. A linear layer of another shape, or one for other classes, starts afresh.
    """
    assert source.network, "built-in models are modules"
    pairs = list(zip(_layers(body), _layers(source.network.body), strict=True))
    for ours, theirs in pairs if labels == source.labels else pairs[:-1]:
        if isinstance(ours, nn.Linear) and ours.weight.shape != theirs.weight.shape:
            continue
        for mine, given in zip(ours.state_dict().values(), theirs.state_dict().values(), strict=True):
            kept = given[tuple(slice(length) for length in mine.shape[:2])]
            mine.copy_(nn.functional.adaptive_avg_pool2d(kept, mine.shape[2:]) if mine.ndim == 4 else kept)


def _layers(body: nn.Module) -> list[nn.Conv2d | nn.BatchNorm2d | nn.Linear]:
    return [layer for layer in body.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d | nn.Linear)]
