"""`hardening.json`: what a hardening set out to do, and once it has finished, how the two models answered."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, PositiveInt

from onepix_core.images.collection import Skipped
from onepix_core.studies.rates import Rate

RECORD_FILE = "hardening.json"


class Schedule(BaseModel, frozen=True):
    """How much is done. It is fixed at the start, from this machine's speed, so that a resumed run does the same."""

    steps: PositiveInt
    training_images: PositiveInt
    held_out: PositiveInt
    attacked: PositiveInt
    """Of the held-out images that both models get right."""
    uploaded: PositiveInt
    """Of those, the ones that also get a robust attack."""
    black_box_share: Annotated[float, Field(gt=0, le=1)] = 1
    """Of their usual tries, the share that the black-box searches get."""
    training_seconds: float
    measuring_seconds: float


class Accuracy(BaseModel, frozen=True):
    """Of one model, on the held-out images."""

    right: Rate
    proved: Rate | None
    """Right, and proved against one pixel, with the masking on. None unless the hardening was for a proof."""


class Results(BaseModel, frozen=True):
    before: Accuracy
    after: Accuracy
    labelled: bool
    """False if the old model's answers stand in for the truth."""
    trained_on: int
    classes_seen: int
    skipped: list[Skipped]


class Record(BaseModel, frozen=True):
    format: Literal["onepix-hardening"] = "onepix-hardening"
    version: Literal[1, 2] = 2
    inputs: str
    """A digest of the model, the images and the settings."""
    model: str
    classes: int
    data: str
    own_test_folder: bool
    certify: bool
    seed: int
    schedule: Schedule
    results: Results | None = None
