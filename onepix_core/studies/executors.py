"""Where a study's jobs run: in this thread, on every local core, or on a Dask cluster.

Each attack gets one thread. That scales better than sharing the cores within one, and rounds alike everywhere.
"""

import gc
import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from threading import Event, Thread
from typing import Any

import cloudpickle
import loky
import psutil
import torch

from onepix_core.errors import OnepixError
from onepix_core.models.classifier import Classifier
from onepix_core.scoring.devices import choose_device
from onepix_core.studies.work import Worker

Job = Callable[[Worker], Any]
Executor = Callable[[Iterable[Job]], Iterator[Any]]
"""Runs jobs, and yields what they return in any order."""
Slot = Callable[[Job], Future[Any]]
CONNECT_SECONDS = 10
CLUSTER_JOBS = 64
"""At least this many are handed in at a time, so that workers which join later have something to do."""
NEVER_REPLACE = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
"""loky would take a model's activations for a leak, and start a new process without the model."""
_worker_of_this_process: list[Worker] = []


def open_executor(
    worker: Worker, images: int, workers: int | None, scheduler: str | None
) -> AbstractContextManager[Executor]:
    if workers is not None and workers < 1:
        raise OnepixError(f"workers should be at least 1, not {workers}.")
    if stop := worker.stop:
        return nullcontext(lambda jobs: (job(worker) for job in takewhile(lambda _: not stop.is_set(), jobs)))
    if scheduler:
        return on_a_cluster(worker, scheduler)
    return on_local_cores(worker, local_workers(worker.models.values(), worker.device, images, workers))


def local_workers(models: Iterable[Classifier], device: str, images: int, workers: int | None) -> int:
    """Unless `workers` says otherwise, one a core, or one for a GPU."""
    networks = any(model.undefended.network for model in models)  # ONNX stays on the CPU
    return workers or (1 if choose_device(device) != "cpu" and networks else max(1, min(loky.cpu_count(), images)))


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute as a job does, and put PyTorch's threads back afterwards."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def on_local_cores(worker: Worker, cores: int) -> Iterator[Executor]:
    """This process takes jobs too, so a small study is over before the others have imported PyTorch."""
    others, stop = cores - 1, Event()
    with ExitStack() as stack:
        stack.enter_context(one_thread())
        thread = stack.enter_context(ThreadPoolExecutor(1))
        stack.callback(stop.set)
        stoppable = replace(worker, stop=stop)
        slots = _Slots([lambda job: thread.submit(_run, stoppable, job)])
        try:
            packed = cloudpickle.dumps(worker) if others else b""
        except Exception as error:  # a user's model can refuse in any way
            others = 0
            _warn_of_idle_core(error)
        for _ in range(others):
            process = loky.ProcessPoolExecutor(1, env=NEVER_REPLACE)
            stack.callback(process.shutdown, kill_workers=True)
            slots.add_when(process.submit(_settle_in, packed, os.getpid()), partial(process.submit, _run_here))
        yield slots.run


@contextmanager
def on_a_cluster(worker: Worker, address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise OnepixError('--scheduler needs Dask; in the checkout, run: pip install ".[dask]"') from None
    try:
        packed = cloudpickle.dumps(worker)
    except Exception as error:
        raise OnepixError(f"The model cannot be sent to a cluster: {error}.") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OnepixError(f"No Dask scheduler answers at '{address}'.") from error
    with client:
        try:
            # A task and not scattered data, so that Dask can make it again when a worker is lost.
            shared = client.submit(_unpack_on_a_cluster, packed, pure=False)
            slot = partial(client.get_executor(pure=False).submit, _run, shared)
            if not (threads := sum(client.nthreads().values())):
                logging.getLogger(__name__).warning("The cluster has no workers yet; waiting for one.")
            yield _Slots([slot] * max(CLUSTER_JOBS, 2 * threads)).run
        except KilledWorker as error:
            raise OnepixError("One worker of the cluster after another died; repeat the command to go on.") from error
        except Exception as error:  # a client that has lost its scheduler can raise a bare Exception
            if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise OnepixError(f"The cluster at '{address}' closed; repeat the command to go on.") from error


class _Slots:
    """Hands out one job to each free slot, so that memory stays flat and a slow job holds up no other."""

    def __init__(self, free: list[Slot]) -> None:
        self._free = deque(free)
        self._starting: dict[Future[Any], Slot] = {}

    def add_when(self, started: Future[Any], slot: Slot) -> None:
        self._starting[started] = slot

    def run(self, jobs: Iterable[Job]) -> Iterator[Any]:
        waiting = iter(jobs)
        running: dict[Future[Any], Slot] = {}
        while True:
            while self._free and (job := next(waiting, None)):
                slot = self._free.popleft()
                running[slot(job)] = slot
            if not running:
                return
            for future in wait([*running, *self._starting], return_when=FIRST_COMPLETED).done:
                if future in running:
                    self._free.append(running.pop(future))
                    yield _result(future)
                elif error := future.exception():
                    del self._starting[future]
                    _warn_of_idle_core(error)
                else:
                    self._free.append(self._starting.pop(future))


def _result(future: Future[Any]) -> Any:
    try:
        return future.result()
    except loky.BrokenProcessPool as error:
        raise OnepixError("A worker process died; repeat the command to go on, or add --workers 1.") from error


def _warn_of_idle_core(error: BaseException) -> None:
    logging.getLogger(__name__).warning("A core stays idle, as the model cannot be sent to another process: %s", error)


def _run(worker: Worker, job: Job) -> Any:
    torch.set_num_threads(1)
    return job(worker)


def _run_here(job: Job) -> Any:
    return _run(_worker_of_this_process[0], job)


def _unpack_on_a_cluster(packed: bytes) -> Worker:
    worker: Worker = cloudpickle.loads(packed)
    try:
        choose_device(worker.device)
    except OnepixError:
        raise OnepixError(f"PyTorch finds no {worker.device} device on a worker of the cluster; use cpu.") from None
    return worker


def _settle_in(packed: bytes, parent: int) -> None:
    def leave_with_the_parent() -> None:
        with suppress(psutil.NoSuchProcess):  # os.getppid() would not do: on Windows it never changes
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    Thread(target=leave_with_the_parent, daemon=True).start()
    _worker_of_this_process.append(cloudpickle.loads(packed))
    gc.freeze()  # loky collects every second, which is slow with all of PyTorch to look through
