"""The loss that asks a network for the same scores on two copies of an image."""

from torch import Tensor


def disagreement(clean: Tensor, noisy: Tensor) -> Tensor:
    """The variance of the change in the logits, weighted to the classes in the running: only they can flip."""
    weights, change = (clean.detach() / 2).softmax(dim=1), noisy - clean
    return (weights * (change - (weights * change).sum(dim=1, keepdim=True)) ** 2).sum(dim=1).mean()
