"""A visitor's race: searches side by side on one picture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from onepix_core.studies.race import Race
from onepix_core.ui.work.scene import Scene
from onepix_core.ui.work.settings import Setup
from onepix_core.ui.work.visitor_job import VisitorJob


@dataclass
class LiveRace:
    race: Race
    setup: Setup
    scene: Scene
    describe: Callable[["LiveRace", bool], dict[str, Any]]
    """Its lanes and words, given whether it is over."""
    job: VisitorJob | None = None
    """None before it is started."""
    asked: bool = False
    """False for one that the page started by itself."""

    def has_subject_of(self, other: "LiveRace") -> bool:
        return self.setup.has_subject_of(other.setup) and list(self.race.lanes) == list(other.race.lanes)
