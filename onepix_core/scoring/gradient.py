"""The white-box view of a model."""

import numpy as np
import torch

from onepix_core.arrays import Floats, Pixels
from onepix_core.models.answers import Answers
from onepix_core.models.network import Network


def lead_gradient(network: Network, image: Pixels, ahead: list[int], behind: list[int]) -> tuple[Answers, Floats]:
    """The answers for `image` as a batch of one, and how the lead of the classes `ahead` changes with each byte.

    Each side's logits are joined by a log-sum-exp, a smooth maximum. The gradient has the image's shape, (h, w, 3).
    """
    with torch.inference_mode(False), torch.enable_grad():
        normalised = network.normalise(image[None]).contiguous().requires_grad_()
        logits = network(normalised.clone())  # a copy, in case the model works on its input in place
        answers = Answers.of(logits.detach().double().numpy())
        if not logits.requires_grad:
            return answers, np.zeros(image.shape, np.float32)
        (gradient,) = torch.autograd.grad(logits[0, ahead].logsumexp(0) - logits[0, behind].logsumexp(0), normalised)
    return answers, (gradient[0] / (255 * network.std)).permute(1, 2, 0).nan_to_num().numpy()
