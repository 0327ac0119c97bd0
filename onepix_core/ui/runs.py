"""One visitor's attacks: the one under way, and the last one that finished."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Event
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.search.history import Frame
from onepix_core.search.result import Result
from onepix_core.ui import jobs
from onepix_core.ui.player import Scene
from onepix_core.ui.visitor_job import until_the_tab_closes

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

T = TypeVar("T")
QUICK_RUN_SECONDS = 0.08
STOPPING_SECONDS = 0.5


@dataclass
class Run:
    scene: Scene
    selection: object
    """The model and image that were chosen when the run was started or opened."""
    picked: bool = False
    """Whether it is a suggested example."""
    key: str = field(default_factory=lambda: uuid4().hex)
    future: Future[Result] = field(default_factory=Future)
    frames: tuple[Frame, ...] = ()
    stop: Event = field(default_factory=Event)
    _views: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def result(self) -> Result:
        return self.future.result()

    @classmethod
    def of(cls, result: Result, selection: object = None) -> "Run":
        run = cls(Scene.of(result), selection)
        run.future.set_result(result)
        return run

    def view(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that a page works out from the result, once."""
        if key not in self._views:
            self._views[key] = compute()
        view: T = self._views[key]
        return view

    def made_with(self, model: "Classifier") -> bool:
        from onepix_core.search.attack import made_with

        return self.view(("made with", model.name), lambda: made_with(self.result, model))

    def cancel(self) -> None:
        self.stop.set()
        self.future.cancel()


@dataclass
class Runs:
    active: Run | None = None
    last: Run | None = None

    def start(self, run: Run, model: "Classifier", options: dict[str, Any]) -> None:
        from onepix_core.search.attack import attack

        def keep(_: int, frames: tuple[Frame, ...]) -> None:
            run.frames = frames

        self.cancel()
        image = run.scene.original
        run.future = jobs.submit(lambda: attack(model, image, stop=run.stop, on_progress=keep, **options))
        self.active = run
        until_the_tab_closes(id(self), self)
        # A quick run is then shown whole, and a slow one opens with something to see.
        for _ in range(3):
            if wait([run.future], QUICK_RUN_SECONDS).done or len(run.frames) > 1:
                break

    def open(self, result: Result, selection: object) -> None:
        self.cancel()
        self.active, self.last = None, Run.of(result, selection)

    def cancel(self) -> None:
        if self.active:
            self.active.cancel()

    def stop(self) -> None:
        """Cancel, and give the search a moment to hand in its closest attempt."""
        self.cancel()
        if self.active and self.active.future.running():
            wait([self.active.future], STOPPING_SECONDS)

    def collect(self) -> OnepixError | None:
        """Move a finished run to `last`, or return why it failed and leave `last` alone."""
        if self.active is None or not self.active.future.done():
            return None
        run, self.active = self.active, None
        if run.future.cancelled():
            return None
        try:
            run.future.result()
        except OnepixError as error:
            return error
        self.last = run
        return None


def visitor_runs() -> Runs:
    runs: Runs = st.session_state.setdefault("runs", Runs())
    return runs
