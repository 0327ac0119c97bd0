"""Models shared by all visitors: each is loaded once, off the page's thread, and never changed."""

import re
from collections import OrderedDict
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from threading import Lock, Thread
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from onepix_core.errors import unknown
from onepix_core.models.registry import DEFAULT_MODEL, MODELS, OFFERED, TIMM_PREFIX
from onepix_core.optimizers import pso
from onepix_core.ui.hosting import MODEL_MEGABYTES
from onepix_core.ui.work.jobs import settle
from onepix_core.ui.work.visitor import is_host

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

COPIES = 2
"""Fast scoring keeps a folded copy of the weights."""
_loads: OrderedDict[str, "Load"] = OrderedDict()
_in_use: WeakValueDictionary[str, "Classifier"] = WeakValueDictionary()
"""A model that has left the cache, but that a search still holds, is not loaded a second time."""
_lock = Lock()
_importing = Lock()


@dataclass
class Load:
    future: Future["Classifier"] = field(default_factory=Future)
    downloaded: tuple[int, int] | None = None
    megabytes: float = 0


def request(name: str) -> Load:
    """Start loading a model if need be."""
    if not may_load(name):
        raise unknown("model", name, [*OFFERED, *MODELS])
    with _lock:
        if name not in _loads:
            load = _loads[name] = Load()
            Thread(target=settle, args=(load.future, lambda: _load(name, load)), daemon=True).start()
        _loads.move_to_end(name)
        return _loads[name]


def is_ready(name: str) -> bool:
    return (load := _loads.get(name)) is not None and load.future.done()


def may_load(name: str) -> bool:
    """A page never names a file, so it loads no checkpoint. Only the host may name any timm model."""
    return name in MODELS or name in OFFERED or (bool(re.fullmatch(rf"{TIMM_PREFIX}[\w.-]+", name)) and is_host())


def forget_failures() -> None:
    """Until then a failed load is not tried again, or every click would wait for the network."""
    with _lock:
        for name in [name for name, load in _loads.items() if load.future.done() and load.future.exception()]:
            del _loads[name]


@cache
def warm_up() -> None:
    request(DEFAULT_MODEL)


def _load(name: str, load: Load) -> "Classifier":
    with _importing:  # two threads that import PyTorch's packages at once can see them half made
        from onepix_core.models.loading import load_model

        for module in ("attacks.attack", "explain.saliency", "reporting.pictures"):
            import_module(f"onepix_core.{module}")
        import_module("scipy.optimize")
        pso.load_pyswarms()

    def note(done: int, total: int) -> None:
        load.downloaded = (done, total)

    if name in OFFERED:
        return OFFERED[name]
    load.megabytes = COPIES * MODELS[name].download_mb if name in MODELS else 0
    _make_room(name)
    model = _in_use[name] = _in_use.get(name) or load_model(name, on_progress=note)
    load.megabytes = COPIES * sum(weight.nbytes for weight in model.network.parameters()) / 1e6 if model.network else 0
    _make_room(name)
    return model


def _make_room(newest: str) -> None:
    """The models that were used longest ago go first."""
    with _lock:
        for name in [name for name, load in _loads.items() if load.megabytes and name not in (newest, DEFAULT_MODEL)]:
            if _loads[name].future.done() and sum(load.megabytes for load in _loads.values()) > MODEL_MEGABYTES():
                del _loads[name]
