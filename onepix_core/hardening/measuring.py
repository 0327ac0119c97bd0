"""How a model is judged before and after: its accuracy, and fresh attacks by every kind of search."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onepix_core.arrays import Mask, Progress
from onepix_core.attacks.defaults import default_budget, default_size
from onepix_core.defences.defend import with_masking
from onepix_core.defences.proof import prove
from onepix_core.hardening.images import Examples
from onepix_core.hardening.record import Accuracy
from onepix_core.models.classifier import Classifier
from onepix_core.optimizers.table import make_optimizer
from onepix_core.studies.plan import Plan
from onepix_core.studies.rates import Rate

BEFORE, AFTER = "before", "after"
MILD_REACH = 128
SEARCHES = {
    "guided": make_optimizer("guided"),
    "hotspot": make_optimizer("hotspot"),
    "mild": make_optimizer("hotspot", {"reach": MILD_REACH}),
}
"""Training can spoil a model's gradients without making it harder to fool, or teach it to ignore only the extreme
colours. So a black-box search and one in mild colours take part too."""
UPLOAD_SEARCHES = ("guided", "hotspot")


def as_attacked(model: Classifier, name: str) -> Classifier:
    """Masks give no gradients, so those of the network inside them propose the edits. The masked answer decides."""
    return replace(model.named(name), network=model.undefended.network)


def attack_plan(models: Sequence[Classifier], seed: int, black_box_share: float, *, robust: bool) -> Plan:
    """The fewest pixels, or with `robust` the fewest dots that survive an upload. Both models get the same tries."""
    first = models[0]
    optimizers = {name: SEARCHES[name] for name in (UPLOAD_SEARCHES if robust else SEARCHES)}
    tries = {}
    for name, optimizer in optimizers.items():
        usual = min(default_budget(first, "auto", optimizer), default_budget(first, "auto", optimizer, robust))
        tries[name] = usual if optimizer.white_box else math.ceil(black_box_share * usual)
    searches = [
        {"model": model.name, "pixels": "auto", "optimizer": name, "budget": budget}
        for model in models
        for name, budget in tries.items()
    ]
    return Plan.of(
        models,
        threats=[("auto", default_size(first, robust))],
        optimizers=optimizers,
        budget=max(tries.values()),
        searches=searches,
        seeds=[seed],
        robust=robust,
        shared_images_only=True,
    )


def right_answers(model: Classifier, held_out: Examples) -> Mask:
    right: Mask = model.classify(held_out.images).classes == held_out.classes
    return right


def accuracy(right: Mask, model: Classifier, held_out: Examples, *, proofs: bool, on_progress: Progress) -> Accuracy:
    """`right` are the model's `right_answers`. For the proofs, a model without masks gets them put on."""
    proved = None
    if proofs:
        masked, holding = with_masking(model), 0
        for done, (image, truth) in enumerate(zip(held_out.images, held_out.classes, strict=True), 1):
            proof = prove(masked, image)
            holding += proof.holds and proof.answer == truth
            on_progress(done, len(right))
        proved = Rate(int(holding), len(right))
    return Accuracy(right=Rate(int(np.sum(right)), len(right)), proved=proved)
