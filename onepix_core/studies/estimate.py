"""How long a study will take, from a moment of each kind of attack on this machine."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from onepix_core.arrays import Pixels
from onepix_core.attacks.attack import attack
from onepix_core.models.classifier import Classifier
from onepix_core.studies.plan import Plan

PROBE_SECONDS = 0.15


def longest_seconds(plan: Plan, models: Sequence[Classifier], image: Pixels, images: int) -> float:
    """If every image were attacked and no attack ended early."""
    seconds_a_query = 0.0
    for model, edits, optimizer in product(models, plan.edits, plan.optimizers.values()):
        # The least likely class as the target keeps the probe from ending at its first generation.
        target = int(model.classify([image]).logits.argmin())
        probe = partial(attack, model, image, optimizer=optimizer, budget=plan.budget, target=target, **edits._asdict())
        probe(time_limit=PROBE_SECONDS / 10)  # the first batch of a shape is slow
        result = probe(time_limit=PROBE_SECONDS)
        seconds_a_query += result.seconds / result.queries
    return seconds_a_query * plan.budget * images * len(plan.seeds)
