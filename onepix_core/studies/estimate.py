"""How long a study will take, from a moment of each kind of attack on this machine."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from onepix_core.attacks.attack import attack
from onepix_core.images.collection import Collection
from onepix_core.images.reading import load_image
from onepix_core.models.classifier import Classifier
from onepix_core.studies.fewest import pixels_of
from onepix_core.studies.plan import Plan

PROBE_SECONDS = 0.15


def longest_seconds(plan: Plan, models: Sequence[Classifier], images: Collection) -> float:
    """If every image were attacked and no attack ended early."""
    image, seconds = load_image(images.subjects[0].path), 0.0
    for model, threat in product(models, plan.threats):
        # The least likely class as the target keeps the probe from ending at its first generation.
        target, pixels = int(model.classify([image]).logits.argmin()), pixels_of(threat)
        for name, budget in plan.budgets(model.name, pixels).items():
            search = partial(attack, model, image, pixels=pixels, size=threat.size, target=target)
            probe = partial(search, optimizer=plan.optimizers[name], budget=budget)
            probe(time_limit=PROBE_SECONDS / 10)  # the first batch of a shape is slow
            result = probe(time_limit=PROBE_SECONDS)
            seconds += budget * result.seconds / result.queries
    return seconds * len(images.subjects) * len(plan.seeds)
