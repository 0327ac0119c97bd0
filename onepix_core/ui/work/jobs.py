"""All visitors' work takes turns, so that a long job holds up no short one.

A job runs in a thread of its own, but only while it has one of the few seats. Between batches it calls
`Turn.pause`, which gives the seat up if its time is over and others are waiting.
"""

import heapq
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from threading import Event, Lock, Thread
from typing import TypeVar

from onepix_core.ui.work.photo_memory import room_for

SEATS = 2
TURN_SECONDS = 0.25
STOPPING_SECONDS = 0.5
"""How long a page waits for stopped work to hand in what it has."""
T = TypeVar("T")


@dataclass
class Queue:
    seats: int
    _free: int = field(init=False)
    _waiting: list[tuple[bool, int, "Turn"]] = field(default_factory=list)
    _arrivals: "count[int]" = field(default_factory=count)
    _lock: Lock = field(default_factory=Lock)

    def __post_init__(self) -> None:
        self._free = self.seats

    @property
    def demand(self) -> int:
        """The jobs that are running or waiting."""
        return self.seats - self._free + len(self._waiting)

    @property
    def next_is_new(self) -> bool | None:
        """None if no job is waiting."""
        return next((not served for served, _, _ in self._waiting[:1]), None)

    def join(self, turn: "Turn") -> None:
        """Jobs that have shown nothing yet go first."""
        with self._lock:
            heapq.heappush(self._waiting, (turn.served, next(self._arrivals), turn))
            self._seat_next()

    def leave(self, *, to_rejoin: "Turn | None" = None) -> None:
        with self._lock:
            self._free += 1
            if to_rejoin:
                to_rejoin.seated.clear()
                heapq.heappush(self._waiting, (True, next(self._arrivals), to_rejoin))
            self._seat_next()

    def _seat_next(self) -> None:
        while self._free and self._waiting:
            self._free -= 1
            heapq.heappop(self._waiting)[2].seated.set()


QUEUE = Queue(SEATS)


@dataclass(eq=False)
class Turn:
    queue: Queue = field(default_factory=lambda: QUEUE)
    stop: Event = field(default_factory=Event)
    seated: Event = field(default_factory=Event)
    served: bool = False
    _since: float = 0

    def pause(self, *, has_shown: bool = True) -> None:
        """A job's first turn ends early for a newcomer, once the job has something to show."""
        newcomer = self.queue.next_is_new
        early = newcomer and has_shown and not self.served
        if newcomer is not None and (early or time.perf_counter() - self._since > TURN_SECONDS):
            if self.stop.is_set():
                return
            self.served = True
            self.queue.leave(to_rejoin=self)
            self._wait()
        _share_the_cores(self.queue)

    @contextmanager
    def seat(self) -> Iterator[None]:
        self.queue.join(self)
        self._wait()
        try:
            _share_the_cores(self.queue)
            yield
        finally:
            self.queue.leave()

    def start(self, work: Callable[[], T], *, photo_pixels: int = 0) -> Future[T]:
        """A daemon thread, unlike an executor's, does not keep the server alive after Ctrl-C."""
        future: Future[T] = Future()

        def run() -> None:
            with room_for(photo_pixels), self.seat():
                settle(future, work)

        Thread(target=run, daemon=True, name="onepix-job").start()
        return future

    def _wait(self) -> None:
        self.seated.wait()
        self._since = time.perf_counter()


def settle(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


def _share_the_cores(queue: Queue) -> None:
    """Jobs that run side by side split the cores, so that their threads do not wait for each other."""
    import torch

    threads = max(1, _all_threads() // min(queue.seats, max(1, queue.demand)))
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)


@cache
def _all_threads() -> int:
    import torch

    return torch.get_num_threads()
