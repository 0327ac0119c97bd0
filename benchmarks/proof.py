"""The bundled certified model. Usage: python -m benchmarks.proof rates CIFAR_FOLDER [MODEL] | soundness | time"""

import sys
import time
from itertools import islice
from statistics import median

from onepix_core import attack, certify, load_image, load_model, vulnerability_map
from onepix_core.defences.defend import with_masking
from onepix_core.defences.proof import prove
from onepix_core.hardening.measuring import as_attacked
from onepix_core.images.datasets import DataSet
from onepix_core.models.registry import CERTIFIED_MODEL, DEFAULT_MODEL
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.studies.rates import Rate
from onepix_core.studies.saved import sample_images

NARROWEST, TIMED, BUDGET = 8, 3, 250
UNSEEN = slice(5000, 10_000)
"""The CIFAR-10 test images that steered no choice."""


def proved_samples(model):
    """The bundled CIFAR-10 samples that are right and proved, each with its image and its proof."""
    for subject in sample_images([CERTIFIED_MODEL]):
        proof = prove(model, image := load_image(subject.path))
        if proof.holds and model.labels[proof.answer] == subject.label:
            yield subject, image, proof


def rates(data, name=CERTIFIED_MODEL):
    model = with_masking(load_model(name))
    test = DataSet(data).split("test", model.resize)
    proofs = [prove(model, image) for image in test.images[UNSEEN]]
    right = [proof for proof, truth in zip(proofs, test.classes[UNSEEN], strict=True) if proof.answer == truth]
    print(f"{model.name}: right {Rate(len(right), len(proofs))}")
    print(f"Right and proved {Rate(sum(proof.holds for proof in right), len(proofs))}")


def soundness():
    """On the proved images with the narrowest leads: every corner colour at every place, and every optimizer."""
    model = load_model(CERTIFIED_MODEL)
    narrowest = sorted(proved_samples(model), key=lambda each: each[2].views.top_lead.min())[:NARROWEST]
    for subject, image, proof in narrowest:
        bare = vulnerability_map(model.undefended, image, label=int(model.undefended.answer(image).classes))
        attacked = as_attacked(model, model.name)
        wins = [name for name in OPTIMIZERS if attack(attacked, image, optimizer=name, budget=BUDGET).success]
        print(
            f"{subject.name}: least lead {proof.views.top_lead.min():.3f}; without the masks {bare.flips.sum()} places "
            f"flip it, with them {vulnerability_map(model, image).flips.sum()}; optimizers that fool it: {wins}",
            flush=True,
        )


def timing():
    plain, model = load_model(DEFAULT_MODEL), load_model(CERTIFIED_MODEL)
    images = [image for _, image, _ in islice(proved_samples(model), TIMED)]
    for title, work in {
        "A proof": lambda image: certify(model, image),
        f"The weak-spot map of {plain.name}": lambda image: vulnerability_map(plain, image),
        f"The weak-spot map of {model.name}": lambda image: vulnerability_map(model, image),
    }.items():
        seconds = []
        for image in images:
            started = time.perf_counter()
            work(image)
            seconds.append(time.perf_counter() - started)
        print(f"{title}: {median(seconds):.4f} s")


if __name__ == "__main__":
    {"rates": rates, "soundness": soundness, "time": timing}[sys.argv[1]](*sys.argv[2:])
