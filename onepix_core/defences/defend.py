"""`defend`: put a defence round a model. The result is a classifier like any other."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.defences.censor import FLAGGED, Censor
from onepix_core.defences.table import DEFAULT_FALSE_ALARMS, find_defence
from onepix_core.errors import OnepixError
from onepix_core.images.collection import Subject, find_images
from onepix_core.images.fitting import Fit
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.images.reading import load_image
from onepix_core.models.classifier import Classifier, Guard
from onepix_core.models.outputs import OutputReader

CIFAR_SIDE = 32
MOST_CLEAN = 2000
LISTED = 5


def defend(
    model: Classifier,
    defence: str,
    *,
    clean: Iterable[Pixels] | None = None,
    false_alarms: float | None = None,
) -> Classifier:
    """`model` behind "median", "repair" or "censor".

    The censor's threshold is set so that it flags `false_alarms` (by default 0.05) of images like those in `clean`:
    by default the bundled CIFAR-10 sample for a 32 px model, and the gallery for any other. It adds
    a last class, "flagged".
    """
    chosen, labels = find_defence(defence), model.labels
    if model.guard:
        raise OnepixError(f"{model.name} has a defence already.")
    description = f"{chosen.title}: {chosen.explanation[0].lower()}{chosen.explanation[1:]}"
    if chosen.filter:
        guard = Guard(model, description, chosen.filter, lambda _, logits: logits, None, chosen.lone_pixels_only)
    else:
        false_alarms = DEFAULT_FALSE_ALARMS if false_alarms is None else false_alarms
        censor = (
            _on_bundled(model.fit, false_alarms)
            if clean is None
            else Censor.set_on(map(model.fit, clean), false_alarms)
        )
        description += (
            f" Its threshold, {censor.threshold}, was set on "
            f"{censor.clean_images:,} clean images for {100 * false_alarms:g}% false alarms."
        )
        reach = int(np.clip(censor.threshold, 1, 255))
        guard = Guard(
            model, description, np.asarray, censor.with_alarm, censor.suspects, chosen.lone_pixels_only, reach
        )
        labels = (*labels, FLAGGED)
    reader = OutputReader(len(labels))
    return Classifier(f"{model.name}+{defence}", labels, model.fit, guard, reader, None, model.normalisation, guard)


@lru_cache(maxsize=32)
def _on_bundled(fit: Fit, false_alarms: float) -> Censor:
    samples = cifar_sample() if max(fit.size) <= CIFAR_SIDE else photographs()
    return Censor.set_on((fit(load_image(sample.path)) for sample in samples.values()), false_alarms)


def defend_if_asked(
    model: Classifier, defence: str | None, clean: str | os.PathLike[str] | None, false_alarms: float | None
) -> Classifier:
    """As the commands' options say it: each may be absent, and `clean` is a folder."""
    if (clean is not None or false_alarms is not None) and defence != "censor":
        raise OnepixError("The clean images and the false alarms set the censor; add --defence censor.")
    if defence is None:
        return model
    images = None if clean is None else clean_images(find_images(Path(clean).expanduser()).subjects)
    return defend(model, defence, clean=images, false_alarms=false_alarms)


def even_sample(count: int) -> slice:
    return slice(None, None, 1 + count // (MOST_CLEAN + 1))


def clean_images(subjects: Sequence[Subject]) -> Iterator[Pixels]:
    """An even sample of those that can be read; the censor's description says how many that was."""
    for subject in subjects[even_sample(len(subjects))]:
        with suppress(OnepixError):
            yield load_image(subject.path)


def suspects(model: Classifier, image: Pixels) -> list[tuple[int, int]]:
    """The (x, y) that the model's censor points at, at the model's input size."""
    if not model.guard or not model.guard.suspects:
        return []
    return [(x, y) for y, x in np.argwhere(model.guard.suspects(model.fit(image)[None])[0]).tolist()]


def pointing(found: Sequence[tuple[int, int]]) -> str:
    places = [f"({x}, {y})" for x, y in found]
    more = f" and {len(places) - LISTED:,} more" if len(places) > LISTED else ""
    return f"The censor points at {', '.join(places[:LISTED])}{more}." if places else ""
