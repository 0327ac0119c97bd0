"""Double masking (Xiang, Mahloujifar and Mittal, PatchCleanser, 2022), with lattices for masks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.images.masks import MASKS, PAIRS, SINGLES, Pair, under_masks
from onepix_core.models.answers import SURE_MARGIN, Answers
from onepix_core.models.classifier import Classifier, Forward
from onepix_core.models.defended import Defended

EASED_BELOW, LEAST_LEAD = 0.1, 5 * SURE_MARGIN


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Masked(Defended):
    """The model looks at each image under each of five masks, one of which hides any one changed pixel.

    If the five answers agree, that is the answer. Otherwise a mask in the minority wins if no second mask changes its
    answer, since it may be the one that hides the attack. Failing that, the majority wins.
    """

    @classmethod
    def built_into(cls, model: Classifier) -> Self:
        """For a model that was trained under the masks: they are part of it, and no defence that was added."""
        return cls(model.spec, model.forward, inner=model.named(f"{model.name} without its masks"))

    def answers(self, images: Pixels, forward: Forward | None = None) -> Answers:
        singly = [self._under(pair, images, forward) for pair in SINGLES]
        votes = np.array([answers.classes for answers in singly])
        winners = vote(votes, lambda pair, which: self._under(pair, images[which], forward).classes)
        return replace(singly[0], logits=_led_by(winners, np.mean([answers.logits for answers in singly], axis=0)))

    def _under(self, pair: Pair, images: Pixels, forward: Forward | None) -> Answers:
        """Where a faster `forward` might round a vote the other way, the untouched model casts it."""
        masked = under_masks(images, pair)
        answers = self.inner.answers(masked, forward)
        if forward and (close := answers.top_lead < SURE_MARGIN).any():
            answers[close] = self.inner.answers(masked[close])
        return answers


def vote(singly: Ints, under_pair: Callable[[Pair, list[int]], Ints]) -> Ints:
    """Each image's class, from its classes `singly` (5, n) under each mask. Of equal majorities the first counts.

    `under_pair` gives the classes of the images with these indices under two masks, and is asked only what matters.
    """
    support = (singly[:, None] == singly).sum(axis=0)
    majority = singly[support.argmax(axis=0), np.arange(singly.shape[1])]
    winners: Ints = majority.copy()
    known: dict[tuple[Pair, int], int] = {}
    for first in range(MASKS):
        unshaken = np.flatnonzero((singly[first] != majority) & (winners == majority)).tolist()
        for pair in (pair for pair in PAIRS if first in pair and pair not in SINGLES):
            if new := [index for index in unshaken if (pair, index) not in known]:
                known |= {(pair, index): each for index, each in zip(new, under_pair(pair, new), strict=True)}
            unshaken = [index for index in unshaken if known[pair, index] == singly[first, index]]
        winners[unshaken] = singly[first, unshaken]
    return winners


def _led_by(winners: Ints, mean: Floats) -> Floats:
    """The masks' `mean` logits (n, classes), with each winner raised to the top if it is not there.

    Its lead then shrinks smoothly as the mean turns against it, so that a search still has a slope to follow.
    """
    rows, rivals = np.arange(len(mean)), mean - mean.max(axis=1, keepdims=True)
    logits: Floats = rivals.copy()
    rivals[rows, winners] = -np.inf
    lead = logits[rows, winners] - rivals.max(axis=1)
    eased = np.maximum(LEAST_LEAD, EASED_BELOW**2 / (2 * EASED_BELOW - np.minimum(lead, EASED_BELOW)))
    logits[rows, winners] = np.maximum(logits[rows, winners], rivals.max(axis=1) + eased)
    return logits
