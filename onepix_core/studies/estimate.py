"""How long a study will take, from a moment of each kind of attack on this machine."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from onepix_core.attacks.attack import attack
from onepix_core.images.collection import Collection
from onepix_core.images.reading import load_image
from onepix_core.models.classifier import Classifier
from onepix_core.studies.plan import Plan

PROBE_SECONDS = 0.15


def longest_seconds(plan: Plan, models: Sequence[Classifier], images: Collection) -> float:
    """If every image were attacked and no attack ended early."""
    image, seconds_a_query = load_image(images.subjects[0].path), 0.0
    for model, threat, optimizer in product(models, plan.threats, plan.optimizers.values()):
        # The least likely class as the target keeps the probe from ending at its first generation.
        target = int(model.classify([image]).logits.argmin())
        probe = partial(
            attack, model, image, optimizer=optimizer, budget=plan.budget, target=target, **threat._asdict()
        )
        probe(time_limit=PROBE_SECONDS / 10)  # the first batch of a shape is slow
        result = probe(time_limit=PROBE_SECONDS)
        seconds_a_query += result.seconds / result.queries
    return seconds_a_query * plan.budget * len(images.subjects) * len(plan.seeds)
