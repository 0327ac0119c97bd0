"""How strong each corner edit is believed to be, learned only from which sets of edits fooled the model.

Edits are rated as players are from their teams' wins and losses (Herbrich, Minka and Graepel, TrueSkill, 2006). A set
fools the model if its strengths add up to enough. A surprising answer moves the ratings of the edits in which the try
differs from the held success, and moves the least sure of them most.
"""

import math
from collections.abc import Sequence

import numpy as np

from onepix_core.arrays import Floats, Ints, Mask, Pixels
from onepix_core.optimizers.gain_map import best_first, contrasts
from onepix_core.search.space import Space

# A rating is the logarithm of a strength, so that a few edits can come to be far stronger than the rest.
CONTRAST_POWER = 3.0  # the first guess favours colours unlike the image,
CENTRE_PULL = 1.5  # and the middle,
DOUBT = 1.5  # with this variance
INTERPLAY = 0.2  # the variance that no tries remove, as edits do not quite add up
NEAR = 1.2  # what is learned of an edit spreads this far on a 32×32 image,
NEAR_SHARE = 0.6  # at up to this share,
FLIP_LIKENESS = 0.3  # and this much of it to the colour with one channel flipped
DRIFT = 0.02  # each new success brings back this share of the doubt
FIRST_SPARE = 0.2  # the share of its strength that the first success is taken not to need


class Ratings:
    """A belief about each edit, by its name in `Space`, and about the strength that the held success can `spare`."""

    def __init__(self, image: Pixels, space: Space) -> None:
        self._shape = space.corner_shape
        y, x = (np.linspace(-1, 1, side) ** 2 for side in self._shape[1:])
        guess = CONTRAST_POWER * np.log(contrasts(image, space) + 0.05) - CENTRE_PULL * (y[:, None] + x)
        self.means, self._variances = guess.ravel(), np.full(guess.size, DOUBT)
        self._likeness = FLIP_LIKENESS ** (space.colours[:, None] != space.colours).sum(axis=2)
        self._near = NEAR * max(1, max(self._shape[1:]) / 32) ** 0.5
        self.held: Ints = np.empty(0, np.int64)
        self.spare = self._spare_variance = 0.0

    def strengths(self, names: Ints) -> Floats:
        strengths: Floats = np.exp(self.means[names])
        return strengths

    def hopefuls(self, count: int, excluded: Mask) -> Ints:
        """The edits, of those not held, that may well be strongest."""
        hope = np.where(excluded, -np.inf, self.means + np.sqrt(self._variances))
        hope[self.held] = -np.inf
        return best_first(hope, count)

    def ranked(self, names: Ints, rng: np.random.Generator) -> Ints:
        """`names` from the strongest down, by one random draw from what is believed of each."""
        return names[np.argsort(-self.means[names] - np.sqrt(self._variances[names]) * rng.standard_normal(len(names)))]

    def hold(self, success: Ints) -> None:
        """Compare further tries with this one."""
        if len(self.held):
            *_, lead, spread = self._forecast(success)
            push, shrink = _surprise(lead / spread)
            self.spare, self._spare_variance = lead + push * spread, (1 - shrink) * spread**2
        else:
            self.spare = FIRST_SPARE * float(self.strengths(success).sum())
            self._spare_variance = self.spare**2
        self.held = success
        self._variances[success] += DRIFT * (DOUBT - self._variances[success])

    def learn(self, tries: Sequence[Ints], fooled: Mask) -> None:
        before = self.means.copy()
        for names, sign in zip(tries, np.where(fooled, 1, -1), strict=True):
            changed, strengths, lead, spread = self._forecast(names)
            push, shrink = _surprise(sign * lead / spread)
            shares, spare_share = strengths * self._variances[changed] / spread, self._spare_variance / spread
            self.means[changed] += (sign * push * shares).clip(-1, 1)
            self._variances[changed] -= shrink * shares**2
            self.spare += sign * push * spare_share
            self._spare_variance -= shrink * spare_share**2
        self._tell_neighbours(self.means - before)

    def _forecast(self, names: Ints) -> tuple[Ints, Floats, float, float]:
        """The edits that a try adds or drops, what each changes, and the mean and spread of the try's lead."""
        mine, held = set(names.tolist()), set(self.held.tolist())
        changed = np.array([*(added := mine - held), *(held - mine)], np.int64)
        strengths = self.strengths(changed)
        strengths[len(added) :] *= -1
        variance = self._spare_variance + strengths**2 @ (self._variances[changed] + INTERPLAY)
        return changed, strengths, self.spare + float(strengths.sum()), math.sqrt(variance)

    def _tell_neighbours(self, moves: Floats) -> None:
        """Weak spots cluster, so the edits near one that has moved follow it, as far as they are still in doubt."""
        from scipy.ndimage import gaussian_filter  # late, since the home page imports every optimizer

        blurred = gaussian_filter(moves.reshape(self._shape), self._near, mode="constant", axes=(1, 2))
        nearby = 2 * np.pi * self._near**2 * self._likeness @ blurred.reshape(len(blurred), -1)
        self.means += NEAR_SHARE * (nearby.ravel() - moves) * self._variances / DOUBT


def _surprise(lead: float) -> tuple[float, float]:
    """How far a normal variable's mean, `lead`, rises and its variance, 1, falls on learning that it is above 0."""
    lead = max(lead, -5)
    push = math.exp(-(lead**2) / 2) * math.sqrt(2 / math.pi) / math.erfc(-lead / math.sqrt(2))
    return push, push * (push + lead)
