"""Share the user's minutes between training and measuring, from a moment of each on this machine."""

import math
import time

import numpy as np

from onepix_core.defences.defend import with_masking
from onepix_core.hardening.images import Examples, Split
from onepix_core.hardening.measuring import AFTER, BEFORE, as_attacked, attack_plan
from onepix_core.hardening.record import Schedule
from onepix_core.hardening.settings import Settings
from onepix_core.images.collection import Collection
from onepix_core.images.masks import MASKS, PAIRS
from onepix_core.models.classifier import Classifier
from onepix_core.studies.estimate import longest_seconds
from onepix_core.studies.executors import local_workers, one_thread
from onepix_core.training.tuning import Tuning, images_a_step

TRAINING_SHARE, ATTACKS_SHARE, ACCURACY_SHARE = 0.75, 0.2, 0.05
TIMING_SHARE = 0.015
"""The first steps are slow, and a machine's speed wavers, so a timing of one second can halve the training."""
PROBED_IMAGES = 32
MOST_PASSES = 100
"""Over the training images. More would teach a small folder by heart."""
LEAST_HELD_OUT = 500
LEAST_ATTACKED, MOST_ATTACKED = 12, 200
ATTACKED_FOR_EACH_UPLOADED = 4
HURRIED_SHARE = 0.2
"""Of their tries, what the black-box searches keep if the images to attack would not fit in the time."""


def make_schedule(model: Classifier, split: Split, settings: Settings, device: str, workers: int | None) -> Schedule:
    seconds, bare = 60 * settings.minutes, model.undefended
    started = time.perf_counter()
    probe = Examples.read(split.training[:PROBED_IMAGES], bare)
    reading = (time.perf_counter() - started) / len(probe.subjects)
    started = time.perf_counter()
    bare.classify(probe.images)
    passes = 1 + MASKS + 2 * len(PAIRS) if settings.certify else 2
    judging = reading + passes * (time.perf_counter() - started) / len(probe.subjects)

    held_out = min(len(split.held_out), max(LEAST_HELD_OUT, int(ACCURACY_SHARE * seconds / judging)))

    for black_box_share in (1, HURRIED_SHARE):
        plain, robust = _seconds_an_image(model, probe, settings, black_box_share, device, workers)
        fitting = ATTACKS_SHARE * seconds / (plain + robust / ATTACKED_FOR_EACH_UPLOADED)
        if fitting >= (settings.attacked or LEAST_ATTACKED):
            break
    attacked = min(held_out, settings.attacked or int(np.clip(fitting, LEAST_ATTACKED, MOST_ATTACKED)))
    uploaded = math.ceil(attacked / ATTACKED_FOR_EACH_UPLOADED)

    trial = Tuning(bare, probe.images, probe.classes, steps=1, masks=settings.certify)
    step = trial.seconds_a_step(device, 0 if settings.steps else TIMING_SHARE * seconds)
    sample, available, training = images_a_step(bare), len(split.training), TRAINING_SHARE * seconds
    affordable = max((training - available * reading) / step, training / (step + sample * reading))
    steps = settings.steps or math.ceil(min(affordable, MOST_PASSES * available / sample))
    training_images = min(available, max(PROBED_IMAGES, steps * sample))
    return Schedule(
        steps=steps,
        training_images=training_images,
        held_out=held_out,
        attacked=attacked,
        uploaded=uploaded,
        black_box_share=black_box_share,
        training_seconds=round(steps * step + training_images * reading, 1),
        measuring_seconds=round(held_out * judging + attacked * plain + uploaded * robust, 1),
    )


def _seconds_an_image(
    model: Classifier, probe: Examples, settings: Settings, black_box_share: float, device: str, workers: int | None
) -> tuple[float, float]:
    """The longest that all the plain attacks on one image can take, and all the robust ones."""
    pair = [as_attacked(model, BEFORE), as_attacked(with_masking(model) if settings.certify else model, AFTER)]
    plans = (attack_plan(pair, settings.seed, black_box_share, robust=robust) for robust in (False, True))
    cores, probed = local_workers(pair, device, MOST_ATTACKED, workers), Collection(probe.subjects)
    with one_thread():
        plain, robust = (longest_seconds(plan, pair, probed, 1, (), device) / cores for plan in plans)
    return plain, robust
