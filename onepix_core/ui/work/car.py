"""What the Car colour page keeps for a visitor."""

from dataclasses import dataclass, field

from onepix_core.arrays import Pixels
from onepix_core.ui.work.runs import Runs
from onepix_core.ui.work.settings import ChosenSettings


@dataclass(frozen=True)
class CarPhoto:
    title: str
    pixels: Pixels
    uri: str
    box: tuple[int, int, int, int]
    credit: str = ""


@dataclass
class CarState:
    source: str = "Red"
    view: str = "What it sees"
    photos: dict[str, CarPhoto] = field(default_factory=dict)
    """By source: the upload, and each sample that has been looked at, with their boxes."""
    settings: ChosenSettings = field(default_factory=lambda: ChosenSettings(pixels=3, size=3))
    runs: Runs = field(default_factory=Runs)
