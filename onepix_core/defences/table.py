"""Every defence by name. Pages, commands and tests all read this table."""

from collections.abc import Callable
from dataclasses import dataclass

from onepix_core.arrays import Pixels
from onepix_core.defences import filters
from onepix_core.errors import unknown

DEFAULT_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Defence:
    title: str
    explanation: str
    filter: Callable[[Pixels], Pixels] | None = None
    """Without one, it is the censor."""
    lone_pixels_only: bool = True


DEFENCES = {
    "median": Defence(
        "Median filter",
        "Every pixel becomes the middle value of its 3×3 square.",
        filters.median,
        lone_pixels_only=False,
    ),
    "repair": Defence(
        "Repair filter", "A pixel beyond the range of its eight neighbours is pulled back into it.", filters.repair
    ),
    "censor": Defence("Censor", "An image with a pixel unlike all its neighbours is flagged, and gets no answer."),
}


def find_defence(name: str) -> Defence:
    if name not in DEFENCES:
        raise unknown("defence", name, DEFENCES)
    return DEFENCES[name]
