"""Every defence by name. Pages, commands and tests all read this table."""

from collections.abc import Callable
from dataclasses import dataclass

from onepix_core.arrays import Pixels
from onepix_core.defences import filters
from onepix_core.errors import unknown

DEFAULT_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Defence:
    """One that filters each image before the model sees it."""

    title: str
    explanation: str
    filter: Callable[[Pixels], Pixels]
    """From uint8 images (n, h, w, 3) to others of that shape."""
    lone_pixels_only: bool = True
    """Whether two like pixels side by side get past it."""


@dataclass(frozen=True)
class Detector:
    """One that rejects an image which looks attacked."""

    title: str
    explanation: str
    lone_pixels_only: bool = True


@dataclass(frozen=True)
class Masking:
    """One that hides each pixel from the model in turn, which allows a proof."""

    title: str
    explanation: str
    lone_pixels_only: bool = False


DEFENCES: dict[str, Defence | Detector | Masking] = {
    "median": Defence(
        "Median filter",
        "Every pixel becomes the middle value of its 3×3 square.",
        filters.median,
        lone_pixels_only=False,
    ),
    "repair": Defence(
        "Repair filter", "A pixel beyond the range of its eight neighbours is pulled back into it.", filters.repair
    ),
    "censor": Detector("Censor", "An image with a pixel unlike all its neighbours is flagged, and gets no answer."),
    "masking": Masking(
        "Masking", "The model looks under five masks, one of which hides any changed pixel, and compares its answers."
    ),
}


def find_defence(name: str) -> Defence | Detector | Masking:
    if name not in DEFENCES:
        raise unknown("defence", name, DEFENCES)
    return DEFENCES[name]
