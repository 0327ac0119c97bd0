"""Version 1 of the study and lab files stored English. These are the ids that it stands for."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

from onepix_core.defences.table import DEFENCES
from onepix_core.models.spec import DefenceSpec
from onepix_core.search.threat import Threat

IDS = {
    "already wrong": "already-wrong",
    "already the target class": "already-target",
    "hotspot, mild colours": "hotspot-mild-colours",
    "hotspot, neighbours": "hotspot-neighbours",
    "every pixel in 8 colours": "every-pixel-in-8-colours",
    "de, four times the tries": "de-four-times-the-tries",
    "It failed to learn: it is not much better than always giving the commonest answer.": "not-learned",
    "It failed to learn. The training diverged; try another seed.": "diverged",
    "The weights that it starts from could not be downloaded.": "no-weights",
    "": None,
}
Id = BeforeValidator(lambda stored: IDS.get(stored, stored) if isinstance(stored, str) else stored)
"""Marks a field that may hold such words."""
StoredThreat = Annotated[
    Threat,
    BeforeValidator(lambda stored: stored[:2] if isinstance(stored, list) else stored),
    PlainSerializer(lambda threat: threat[:2]),
]
"""Stored as (pixels, size). Under its old key nothing limits its length, and each spare item would cost an error."""


def defence_of(model: object, description: object) -> DefenceSpec | None:
    """From a model's name, such as "cifar-cnn+censor", and the sentence about its defence."""
    if not description:
        return None
    name = str(model).rpartition("+")[2]
    defence = DefenceSpec(name, name in DEFENCES and DEFENCES[name].lone_pixels_only)
    if censor := re.search(r"threshold, (\d+), was set on ([\d,]+) clean images for (\S+)% ", str(description)):
        images, share = int(censor[2].replace(",", "")), round(float(censor[3]) / 100, 8)
        return replace(defence, threshold=int(censor[1]), clean_images=images, false_alarms=share)
    return defence
