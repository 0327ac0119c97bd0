"""An evaluation's figures, which are also its file. They hold no photograph."""

from typing import Literal

from pydantic import BaseModel

from onepix_core.colour.card import Experiment
from onepix_core.studies.rates import Rate

FLOOR = 1e-4
THRESHOLD = 0.55
FOUND_WITHIN = 20
"""In CIELAB: less than the width of a class."""
ERROR_BINS = range(0, 105, 5)
NETWORK, MEAN, MEDIAN, COMMONEST = "Network", "Car-box mean", "Car-box median", "Commonest colours"


class Roc(BaseModel, frozen=True):
    pooled: float
    """The AUC over all pairs of car and class."""
    averaged: float | None
    """The mean of the AUCs of the classes that occur."""
    curve: list[tuple[float, float]]


class Errors(BaseModel, frozen=True):
    median: float
    histogram: list[int]
    """By ERROR_BINS; the last takes all larger ones."""


class Evaluation(BaseModel, frozen=True):
    format: Literal["onepix-colour-evaluation"] = "onepix-colour-evaluation"
    version: Literal[1] = 1
    experiment: Experiment
    derived_labels: bool
    cars: int
    boxed: int
    """Those with a colour box."""
    names: Rate
    roc: dict[str, Roc]
    floored: dict[str, Roc]
    """With scores below FLOOR taken as zero."""
    errors: dict[str, Errors]
    confusion: list[list[int]]
    """By true RGB-8 class: the cars with each RGB-8 class above THRESHOLD, and last those with none."""
    spread: list[float]
    """The training labels' total in each class, largest first."""
    like_the_mean: float
    like_the_median: float
    """The share of a colour box's pixels that are in the RGB-8 class of its mean, and of its median."""
    unsure: Rate
    two_tone: Rate
    """Synthetic cars with both colours within FOUND_WITHIN of one of the top three."""
    over_exposed_names: Rate
    over_exposed_error: float


class ColourStudy(BaseModel, frozen=True):
    format: Literal["onepix-colour-study"] = "onepix-colour-study"
    version: Literal[1] = 1
    rows: dict[str, Evaluation]
