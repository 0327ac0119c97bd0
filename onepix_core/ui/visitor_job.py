"""Work that belongs to one visitor, and ends when their tab closes."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Protocol, Self
from uuid import uuid4

import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.ui import jobs

QUICK_SECONDS = 0.3


class Cancellable(Protocol):
    def cancel(self) -> None: ...


@dataclass
class VisitorJob:
    future: Future[Any]
    stop: Event
    key: str = field(default_factory=lambda: uuid4().hex)

    @classmethod
    def start(cls, work: Callable[[Event], object], kind: jobs.Kind = "attacks") -> Self:
        """`work` is given the event that tells it to stop."""
        stop = Event()
        job = cls(jobs.submit(lambda: work(stop), kind), stop)
        until_the_tab_closes(job.key, job)
        wait([job.future], QUICK_SECONDS)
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
        self.stop.set()
        self.future.cancel()
        wait([self.future], QUICK_SECONDS)


@st.cache_resource(scope="session", on_release=lambda work: work.cancel(), show_spinner=False)
def until_the_tab_closes(identity: object, _work: Cancellable) -> Cancellable:
    """Released on a dropped connection too, so results themselves live in the session's state."""
    return _work
