from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from queue import SimpleQueue
from threading import Thread
from typing import Any, Literal, TypeVar

Kind = Literal["attacks", "studies"]
WORKERS: dict[Kind, int] = {"attacks": 2, "studies": 1}
"""Studies have a queue of their own, since one can run for hours."""
T = TypeVar("T")


def submit(work: Callable[[], T], kind: Kind = "attacks") -> Future[T]:
    future: Future[T] = Future()
    _queue(kind).put((future, work))
    return future


def settle(future: Future[T], work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)


@cache
def _queue(kind: Kind) -> SimpleQueue[tuple[Future[Any], Callable[[], Any]]]:
    """Daemon threads, unlike an executor's, do not keep the server alive after Ctrl-C."""
    queue: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()

    def serve() -> None:
        while True:
            settle(*queue.get())

    for _ in range(WORKERS[kind]):
        Thread(target=serve, daemon=True, name=f"onepix-{kind}").start()
    return queue
