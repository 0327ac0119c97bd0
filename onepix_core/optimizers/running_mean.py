"""Reach a success quickly, and then smaller ones, by a running mean of the gradient (white-box).

One gradient says little about an edit as large as a corner colour. Its mean over the attacked images so far says
more. Each step sets the places where that mean promises most: more of them after a failure, fewer after a success.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np

from onepix_core.arrays import Ints
from onepix_core.optimizers.gain_map import best_first
from onepix_core.optimizers.holding import Worths
from onepix_core.search.objective import Objective

FORGET = 0.2  # the share of the mean that each step forgets
FIRST_COUNT = 20  # edits at first, for each logit of the clean margin
GROW, RISE = 1.5, 1.03  # a failure multiplies the count by this: before the first success, and after it
CUT = 0.8  # and a success by this
FIRST_SWAP, SWAP = 0.3, 0.01  # the share of the places that a step may swap, before and after the first success
PATIENCE, LATE_SWAP = 16, 0.08  # with no success after this many steps, large swaps are only going round in circles
# A robust attack's dots each do more, and it can afford fewer steps.
FIRST_DOTS, DOTS_A_LOGIT, DOT_SWAP, DOT_FACTORS = 24, 6, 0.08, (0.65, 1.2)


def smallest_successes(objective: Objective) -> Iterator[Worths]:
    """From the first success on, yield the smallest one so far after each step. Each step is one gradient."""
    space, cap, robust = objective.space, objective.threat.pixels, objective.threat.robust
    apart = np.zeros(space.corner_shape[1:], bool)
    apart[:: space.size, :: space.size] = True  # so that squares do not cover each other
    places: Ints = np.empty(0, np.int64)
    smallest: Worths = {}
    mean, gradient = np.zeros(objective.image.shape, np.float32), objective.gradient(space.corner_edits(places))
    lead, swap = -objective.clean_margin, DOT_SWAP if robust else SWAP
    wanted = FIRST_DOTS + DOTS_A_LOGIT * lead if robust else FIRST_COUNT * lead
    for step in count():
        mean = (1 - FORGET) * mean + gradient / (np.linalg.norm(gradient) or 1)
        gains = space.corner_gains(mean, objective.image).reshape(-1, space.places)
        promise = np.where(apart.ravel(), gains.max(axis=0), -np.inf)

        wanted = max(1, min(wanted, len(smallest) - 1 if smallest else cap))
        swapped = max(1, round((swap if smallest else FIRST_SWAP if step < PATIENCE else LATE_SWAP) * wanted))
        kept = places[np.argsort(-promise[places], kind="stable")][: round(wanted) - swapped]
        promise[kept] = -np.inf
        places = np.concatenate([kept, best_first(promise, round(wanted) - len(kept))])
        names = gains[:, places].argmax(axis=0) * space.places + places

        earlier = objective.success
        margin, gradient = objective.margin_and_gradient(space.corner_edits(names))
        wanted *= _factor(objective, margin)
        if objective.success is not earlier:
            smallest = dict(zip(names.tolist(), gains.ravel()[names].tolist(), strict=True))
        if smallest:
            yield smallest


def _factor(objective: Objective, margin: float) -> float:
    """What to multiply the count by, after a step that reached `margin`."""
    if not objective.success:
        return GROW
    if not objective.threat.robust:
        return CUT if margin > 0 else RISE
    needed, gained = objective.enough - objective.clean_margin, margin - objective.clean_margin
    return float(np.clip(needed / max(gained, 1e-6), *DOT_FACTORS))
