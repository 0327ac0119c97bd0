"""The white-box view of a model."""

import numpy as np
import torch

from onepix_core.arrays import Floats, Pixels
from onepix_core.models.network import Network


def lead_gradient(network: Network, image: Pixels, leader: int, follower: int) -> Floats:
    """(h, w, 3): how one class's logit minus another's changes with each byte of `image`."""
    with torch.inference_mode(False), torch.enable_grad():
        normalised = network.normalise(image[None]).contiguous().requires_grad_()
        logits = network(normalised.clone())[0]  # a copy, in case the model works on its input in place
        if not logits.requires_grad:
            return np.zeros(image.shape, np.float32)
        (gradient,) = torch.autograd.grad(logits[leader] - logits[follower], normalised)
    return (gradient[0] / (255 * network.std)).permute(1, 2, 0).nan_to_num().numpy()
