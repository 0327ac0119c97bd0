"""Work that belongs to one visitor, and ends soon after they have gone."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import uuid4

from onepix_core.errors import OnepixError
from onepix_core.ui.work.jobs import STOPPING_SECONDS, Turn
from onepix_core.ui.work.visitor import end_after_leaving

QUICK_JOB_SECONDS = 0.05


@dataclass(eq=False)
class VisitorJob:
    future: Future[Any]
    turn: Turn
    key: str = field(default_factory=lambda: uuid4().hex)
    cut_short: bool = False
    """Whether it was stopped because its visitor had gone."""

    @classmethod
    def start(cls, work: Callable[[Turn], object]) -> Self:
        turn = Turn()
        job = cls(turn.start(lambda: work(turn)), turn)
        end_after_leaving(job, job.future)
        wait([job.future], QUICK_JOB_SECONDS)
        return job

    @property
    def running(self) -> bool:
        return not self.future.done()

    @property
    def problem(self) -> OnepixError | None:
        try:
            if self.future.done():
                self.future.result()
        except OnepixError as error:
            return error
        return None

    def cancel(self) -> None:
        self.turn.stop.set()

    def abandon(self) -> None:
        self.cut_short = self.running and not self.turn.stop.is_set()
        self.cancel()

    def stop(self) -> None:
        """Cancel, and give the work a moment to hand in what it has."""
        self.cancel()
        wait([self.future], STOPPING_SECONDS)
