"""A visitor's own study on one page: its controls, the estimate made for them, and the last run."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from onepix_core.search.threat import Threat
from onepix_core.studies.saved import SampleStudy
from onepix_core.studies.study import Study
from onepix_core.ui.work.jobs import Turn
from onepix_core.ui.work.visitor_job import VisitorJob

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier


class StudyRun:
    """Starts at once. `study` grows as it runs, and is None until the clean images have been classified."""

    def __init__(self, request: SampleStudy, models: list["Classifier"]) -> None:
        self.request = request
        self.study: Study | None = None
        self.job = VisitorJob.start(partial(self._run, models))

    def _run(self, models: list["Classifier"], turn: Turn) -> None:
        from onepix_core.studies.engine import run_study

        plan, images, show = self.request.plan(models), self.request.collection, partial(setattr, self, "study")
        run_study(plan, models, images, stop=turn.stop, pause=turn.pause, on_start=show)

    @cached_property
    def result(self) -> Study | None:
        """Once the job has ended: the finished images alone, so that every table, chart and file counts the same."""
        return Study(self.study.header, rows) if self.study and (rows := self.study.finished_rows()) else None


@dataclass
class OwnStudy:
    models: list[str]
    threats: list[Threat]
    optimizers: list[str]
    images: int
    source: str
    """The name of a saved study, or that of the visitor's own."""
    auto: bool = False
    """Whether to find the fewest pixels, in place of `threats`."""
    budget: int = 300
    seed: int = 0
    estimate: tuple[SampleStudy, float] | None = None
    """The request that was timed, and its seconds."""
    run: StudyRun | None = None
