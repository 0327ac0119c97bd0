"""The white-box view of a model."""

import numpy as np
import torch

from onepix_core.arrays import Floats, Pixels
from onepix_core.models.answers import Answers
from onepix_core.models.network import Network


def lead_gradient(network: Network, images: Pixels, ahead: list[int], behind: list[int]) -> tuple[Answers, Floats]:
    """The answers for `images` (n, h, w, 3), and how the lead of the classes `ahead` changes with each byte.

    Each side's logits are joined by a log-sum-exp, a smooth maximum. The gradients have the images' shape.
    """
    with torch.inference_mode(False), torch.enable_grad():
        normalised = network.normalise(images).contiguous().requires_grad_()
        logits = network(normalised.clone())  # a copy, in case the model works on its input in place
        answers = Answers.of(logits.detach().double().numpy())
        if not logits.requires_grad:
            return answers, np.zeros(images.shape, np.float32)
        leads = logits[:, ahead].logsumexp(1) - logits[:, behind].logsumexp(1)
        (gradients,) = torch.autograd.grad(leads.sum(), normalised)
    return answers, (gradients / (255 * network.std)).permute(0, 2, 3, 1).nan_to_num().numpy()
