"""`defend`: put a defence round a model. The result is a classifier like any other."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from onepix_core.arrays import Pixels
from onepix_core.defences.censor import Censor
from onepix_core.defences.defended import Censored, Filtered
from onepix_core.defences.table import DEFAULT_FALSE_ALARMS, Defence, Masking, find_defence
from onepix_core.errors import OnepixError
from onepix_core.images.collection import Subject, even_sample, find_images
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.images.reading import load_image
from onepix_core.images.resizing import Resize
from onepix_core.models.classifier import Classifier, check_is_classifier
from onepix_core.models.defended import Defended
from onepix_core.models.masked import Masked
from onepix_core.models.spec import DefenceSpec

CIFAR_SIDE = 32
MOST_CLEAN = 2000


def defend(
    model: Classifier,
    defence: str,
    *,
    clean: Iterable[Pixels] | None = None,
    false_alarms: float | None = None,
) -> Classifier:
    """Put a defence round a model.

    Args:
        defence: "median" or "repair", which filter each image, "censor", which rejects odd ones, or "masking",
            which `certify` needs.
        clean: For the censor: the images (h, w, 3) that its threshold is set on. By default they are the bundled
            CIFAR-10 sample for a 32 px model, and the gallery for any other.
        false_alarms: For the censor: the share of other clean images to reject; by default 0.05.

    Example:
        `attack(defend(model, "repair"), image, pixels=2)`
    """
    check_is_classifier(model)
    chosen = find_defence(defence)
    known = DefenceSpec(defence, chosen.lone_pixels_only)
    if isinstance(model, Defended):
        raise OnepixError(f"{model.name} has a defence already.")
    spec = replace(model.spec, name=f"{model.name}+{defence}", defence=known)
    if isinstance(chosen, Defence):
        return Filtered(spec, model.forward, inner=model, filter=chosen.filter)
    if isinstance(chosen, Masking):
        return Masked(spec, model.forward, inner=model)
    share = DEFAULT_FALSE_ALARMS if false_alarms is None else false_alarms
    censor = _on_bundled(model.resize, share) if clean is None else Censor.set_on(map(model.resize, clean), share)
    known = replace(known, threshold=censor.threshold, clean_images=censor.clean_images, false_alarms=round(share, 8))
    return Censored(replace(spec, defence=known), model.forward, inner=model, censor=censor)


def with_masking(model: Classifier) -> Classifier:
    return model if isinstance(model, Masked) else defend(model, "masking")


@lru_cache(maxsize=32)
def _on_bundled(resize: Resize, false_alarms: float) -> Censor:
    samples = cifar_sample() if max(resize.size) <= CIFAR_SIDE else photographs()
    return Censor.set_on((resize(load_image(sample.path)) for sample in samples.values()), false_alarms)


def defend_if_asked(
    model: Classifier, defence: str | None, clean: str | os.PathLike[str] | None, false_alarms: float | None
) -> Classifier:
    """Apply the commands' defence options, any of which may be absent. `clean` is a folder."""
    if (clean is not None or false_alarms is not None) and defence != "censor":
        raise OnepixError("The clean images and the false alarms set the censor; add --defence censor.")
    if defence is None:
        return model
    images = None if clean is None else clean_images(find_images(Path(clean).expanduser()).subjects)
    return defend(model, defence, clean=images, false_alarms=false_alarms)


def clean_images(subjects: Sequence[Subject]) -> Iterator[Pixels]:
    """An even sample of those that can be read; the censor's description says how many that was."""
    for subject in subjects[even_sample(len(subjects), MOST_CLEAN)]:
        with suppress(OnepixError):
            yield load_image(subject.path)
