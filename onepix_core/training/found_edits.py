"""Attacks found during training: the edits that a network's own gradient says would hurt it most."""

import numpy as np
import torch
from torch import Tensor

from onepix_core.arrays import Floats, Pixels
from onepix_core.optimizers.gain_map import best_first
from onepix_core.search.threat import Threat, dot_size
from onepix_core.training.loop import Scores
from onepix_core.training.noise import SMALL_SIDE

MOST_PIXELS, MOST_DOTS = 24, 8
"""On an image of SMALL_SIDE. They grow with the side."""
PIXELS_SHARE = 0.45
"""Of the images; the others get dots."""
STRENGTHS = (0.3, 0.5, 1, 1)
"""How far an edit goes towards its extreme colour. A network that met only extreme ones would fall to mild ones."""
SCATTER = 0.25
"""Chance in the choice of places, or the network would learn to mislead its own gradient and be no safer."""


def with_found_edits(images: Pixels, classes: Tensor, scores: Scores, rng: np.random.Generator) -> Pixels:
    """Copies of `images` (n, h, w, 3), each with some pixels or dots that work against its class."""
    attacked, (height, width) = images.copy(), images.shape[1:3]
    growth, dot = np.sqrt(height * width) / SMALL_SIDE, min(dot_size((height, width)), height, width)
    for image, gradient in zip(attacked, _rivals_gradients(images, classes, scores), strict=True):
        most, side = (MOST_PIXELS, 1) if rng.random() < PIXELS_SHARE else (MOST_DOTS, dot)
        threat = Threat(int(rng.integers(1, np.ceil(most * growth), endpoint=True)), side)
        space = threat.space(image.shape)
        gains = space.corner_gains(gradient, image).reshape(-1, space.places)
        promise = np.log(gains.max(axis=0).clip(1e-30)) + SCATTER * rng.gumbel(size=space.places)
        places = best_first(promise, threat.pixels)
        extreme = threat.image(image, space.corner_edits(gains[:, places].argmax(axis=0) * space.places + places))
        image[:] = np.rint(image + rng.choice(STRENGTHS) * (extreme.astype(int) - image))
    return attacked


def _rivals_gradients(images: Pixels, classes: Tensor, scores: Scores) -> Floats:
    """(n, h, w, 3): how each byte moves the lead of the wrong classes over the right one."""
    levels = torch.tensor(images, dtype=torch.float32, requires_grad=True)
    logits = scores(levels)
    right = classes.to(logits.device)[:, None]
    lead = logits.scatter(1, right, -torch.inf).logsumexp(dim=1).sum() - logits.gather(1, right).sum()
    return torch.autograd.grad(lead, levels)[0].numpy()
