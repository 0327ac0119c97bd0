"""One visitor's attacks: the one under way, and the last one that finished."""

from collections.abc import Callable, Hashable
from concurrent.futures import wait
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

import streamlit as st

from onepix_core.attacks.result import Result
from onepix_core.errors import OnepixError
from onepix_core.reporting.names import model_title
from onepix_core.ui.parts.player import Scene
from onepix_core.ui.work.jobs import STOPPING_SECONDS
from onepix_core.ui.work.searches import Search, watch
from onepix_core.ui.work.visitor import until_the_tab_closes

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

T = TypeVar("T")
PICKED_NOTE = "This example was picked because it succeeds; many attacks fail."
QUICK_RUN_SECONDS = 0.08
FIRST_FRAME_SECONDS = 0.2


@dataclass
class Run:
    scene: Scene
    selection: object
    """The model and image that were chosen when the run was started or opened."""
    picked: bool = False
    """Whether it is a suggested example."""
    sample: str | None = None
    """The bundled image that it attacks; None for an upload or an opened run."""
    key: str = field(default_factory=lambda: uuid4().hex)
    search: Search = field(default_factory=Search)
    opened: bool = False
    left: bool = False
    _views: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def result(self) -> Result:
        return self.search.future.result()

    @property
    def note(self) -> str:
        settings = self.result.settings
        if self.opened:
            edits = settings.threat
            return (
                f"A saved run: {settings.optimizer.title} against {model_title(self.result.model)}, with up to {edits}."
            )
        return PICKED_NOTE if self.picked and self.result.success else ""

    @classmethod
    def of(cls, result: Result, selection: object = None) -> "Run":
        run = cls(Scene.of(result), selection)
        run.search.future.set_result(result)
        return run

    def view(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that a page works out from the result, once."""
        if key not in self._views:
            self._views[key] = compute()
        view: T = self._views[key]
        return view

    def made_with(self, model: "Classifier") -> bool:
        from onepix_core.attacks.attack import made_with

        return self.view(("made with", model.name), lambda: made_with(self.result, model))


@dataclass
class Runs:
    active: Run | None = None
    last: Run | None = None

    def start(self, run: Run, model: "Classifier", options: dict[str, Any]) -> None:
        self.collect()
        self.cancel()
        run.search = watch(model, run.scene.original, options, bundled=run.sample is not None)
        self.active = run
        until_the_tab_closes(id(self), self)
        # A quick run is then shown whole, and a slow one opens with something to see.
        if not wait([run.search.future], QUICK_RUN_SECONDS).done:
            run.search.has_news.wait(FIRST_FRAME_SECONDS)

    def open(self, result: Result, selection: object) -> None:
        self.cancel()
        self.active, self.last = None, replace(Run.of(result, selection), opened=True)

    def cancel(self) -> None:
        """A search that others are watching goes on without this visitor."""
        if (run := self.active) and not run.left:
            run.left = True
            if not run.search.leave() and not run.search.future.done():
                self.active = None

    def stop(self) -> None:
        """Cancel, and give the search a moment to hand in its closest attempt."""
        self.cancel()
        if self.active and self.active.search.future.running():
            wait([self.active.search.future], STOPPING_SECONDS)

    def collect(self) -> OnepixError | None:
        """Move a finished run to `last`, or return why it failed and leave `last` alone."""
        if (run := self.active) is None or not run.search.future.done():
            return None
        self.active = None
        if run.search.future.cancelled():
            return None
        try:
            run.search.future.result()
        except OnepixError as error:
            return error
        self.last = run
        return None


def visitor_runs(key: str = "runs") -> Runs:
    runs: Runs = st.session_state.setdefault(key, Runs())
    return runs
