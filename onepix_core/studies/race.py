"""Several optimizers, or models, on one image, taking turns so that they share one query clock."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Condition, Event, Thread
from typing import TYPE_CHECKING, Any

from onepix_core.arrays import Pixels
from onepix_core.attacks.result import Result
from onepix_core.optimizers.base import Optimizer
from onepix_core.search.history import Frame

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier


@dataclass(eq=False)
class Lane:
    optimizer: str | Optimizer
    model: "Classifier | None" = None
    """By default the race's."""
    queries: int = 0
    frames: tuple[Frame, ...] = ()
    result: Result | None = None
    error: Exception | None = None


@dataclass
class Race:
    """Each lane ends as its optimizer would alone, and its seconds leave out the waiting."""

    lanes: dict[str, Lane]
    pause: Callable[[], None] = lambda: None
    """Called between batches, where the whole race may wait for other work."""
    _turn: Condition = field(default_factory=Condition)

    def run(self, model: "Classifier", image: Pixels, stop: Event, **options: Any) -> None:
        threads = [
            Thread(target=self._run_lane, args=(lane, model, image, options | {"stop": stop}), daemon=True)
            for lane in self.lanes.values()
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        for lane in self.lanes.values():
            if lane.error:
                raise lane.error

    @property
    def clock(self) -> int:
        """The queries that every lane has reached, unless it has finished."""
        last = self._last_runner()
        return last.queries if last else max((lane.queries for lane in self.lanes.values()), default=0)

    def _last_runner(self) -> Lane | None:
        running = (lane for lane in self.lanes.values() if not (lane.result or lane.error))
        return min(running, key=lambda lane: lane.queries, default=None)

    def _run_lane(self, lane: Lane, model: "Classifier", image: Pixels, options: dict[str, Any]) -> None:
        from onepix_core.attacks.attack import attack

        def wait_for_turn(queries: int, frames: tuple[Frame, ...]) -> None:
            lane.frames, lane.queries = frames, queries
            if self._last_runner() is not lane:
                self._turn.notify_all()
                self._turn.wait_for(lambda: self._last_runner() is lane)
            self.pause()

        with self._turn:
            try:
                wait_for_turn(0, ())
                result = attack(
                    lane.model or model, image, optimizer=lane.optimizer, on_progress=wait_for_turn, **options
                )
                lane.frames, lane.queries, lane.result = result.frames, result.queries, result
            except Exception as error:
                lane.error = error
            self._turn.notify_all()
