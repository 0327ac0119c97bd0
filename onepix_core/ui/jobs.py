"""Workers that all visitors share through one queue. They make no Streamlit calls."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

WORKERS = 2
T = TypeVar("T")
_queue: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()


def submit(work: Callable[[], T]) -> Future[T]:
    _start_workers()
    future: Future[T] = Future()
    _queue.put((future, work))
    return future


def settle(future: Future[T], work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)


@cache
def _start_workers() -> None:
    """Daemon threads, unlike an executor's, do not keep the server alive after Ctrl-C."""

    def serve() -> None:
        while True:
            settle(*_queue.get())

    for _ in range(WORKERS):
        Thread(target=serve, daemon=True, name="onepix-worker").start()
