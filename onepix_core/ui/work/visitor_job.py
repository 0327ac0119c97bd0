"""Work that belongs to one visitor, and ends when their tab closes."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any, Self
from uuid import uuid4

from onepix_core.errors import OnepixError
from onepix_core.ui.work.jobs import STOPPING_SECONDS, Turn
from onepix_core.ui.work.visitor import until_the_tab_closes

QUICK_JOB_SECONDS = 0.05


@dataclass
class VisitorJob:
    future: Future[Any]
    turn: Turn
    key: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def start(cls, work: Callable[[Turn], object]) -> Self:
        turn = Turn()
        job = cls(turn.start(lambda: work(turn)), turn)
        until_the_tab_closes(job.key, job)
        wait([job.future], QUICK_JOB_SECONDS)
        return job

    @property
    def running(self) -> bool:
        return not self.future.done()

    @property
    def problem(self) -> OnepixError | None:
        try:
            if self.future.done() and not self.future.cancelled():
                self.future.result()
        except OnepixError as error:
            return error
        return None

    def cancel(self) -> None:
        self.turn.stop.set()
        self.future.cancel()

    def stop(self) -> None:
        """Cancel, and give the work a moment to hand in what it has."""
        self.cancel()
        wait([self.future], STOPPING_SECONDS)
