"""Reach a success quickly, and then smaller ones, by a running mean of the gradient (white-box).

One gradient says little about an edit as large as a corner colour. Its mean over the attacked images so far says
more. Each step sets the places where that mean promises most: more of them after a failure, fewer after a success.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from onepix_core.arrays import Ints
from onepix_core.optimizers.gain_map import best_first
from onepix_core.optimizers.holding import Worths
from onepix_core.search.objective import Objective

FORGET = 0.2  # the share of the mean that each step forgets
GROW = 1.5  # until the first success, a failure multiplies the count by this,
FIRST_SWAP = 0.3  # and a step may swap this share of the places


class Pace(NamedTuple):
    least: int  # edits at first,
    per_logit: int  # or this many for each logit of the clean margin
    cut: float  # a success multiplies the count by this,
    rise: float  # and a failure after it by this
    swap: float  # the share of the places that a step may then swap


PLAIN = Pace(least=1, per_logit=20, cut=0.8, rise=1.03, swap=0.01)
ROBUST = Pace(least=24, per_logit=8, cut=0.7, rise=1.07, swap=0.08)  # a dot does more, and a step costs more


def smallest_successes(objective: Objective) -> Iterator[Worths]:
    """From the first success on, yield the smallest one so far after each step. Each step is one gradient."""
    space, cap = objective.space, objective.threat.pixels
    pace = ROBUST if objective.threat.robust else PLAIN
    apart = np.zeros(space.corner_shape[1:], bool)
    apart[:: space.size, :: space.size] = True  # so that squares do not cover each other
    places: Ints = np.empty(0, np.int64)
    smallest: Worths = {}
    mean, gradient = np.zeros(objective.image.shape, np.float32), objective.gradient(space.corner_edits(places))
    wanted = max(pace.least, -pace.per_logit * objective.clean_margin)
    while True:
        mean = (1 - FORGET) * mean + gradient / (np.linalg.norm(gradient) or 1)
        gains = space.corner_gains(mean, objective.image).reshape(-1, space.places)
        promise = np.where(apart.ravel(), gains.max(axis=0), -np.inf)

        wanted = max(1, min(wanted, len(smallest) - 1 if smallest else cap))
        swapped = max(1, round((pace.swap if smallest else FIRST_SWAP) * wanted))
        kept = places[np.argsort(-promise[places], kind="stable")][: round(wanted) - swapped]
        promise[kept] = -np.inf
        places = np.concatenate([kept, best_first(promise, round(wanted) - len(kept))])
        names = gains[:, places].argmax(axis=0) * space.places + places

        earlier, gradient = objective.success, objective.try_with_gradient(space.corner_edits(names))
        succeeded = objective.success is not earlier
        wanted *= pace.cut if succeeded else pace.rise if smallest else GROW
        if succeeded:
            smallest = dict(zip(names.tolist(), gains.ravel()[names].tolist(), strict=True))
        if smallest:
            yield smallest
