"""Models shared by all visitors: each is loaded once, off the page's thread, and never changed."""

from collections import OrderedDict
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from threading import Lock, Thread
from typing import TYPE_CHECKING

from onepix_core.errors import unknown
from onepix_core.models.registry import DEFAULT_MODEL, MODELS, OFFERED, TIMM_PREFIX
from onepix_core.ui.jobs import settle

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

MAX_LOADED = 4
_loads: OrderedDict[str, "Load"] = OrderedDict()
_lock = Lock()
_importing = Lock()


@dataclass
class Load:
    future: Future["Classifier"] = field(default_factory=Future)
    downloaded: tuple[int, int] | None = None


def request(name: str) -> Load:
    """Start loading a model if need be. A page may name built-in, offered and timm models, never a path."""
    if not may_load(name):
        raise unknown("model", name, [*MODELS, f"{TIMM_PREFIX}NAME"])
    with _lock:
        if name not in _loads:
            load = _loads[name] = Load()
            Thread(target=settle, args=(load.future, lambda: _load(name, load)), daemon=True).start()
        _loads.move_to_end(name)
        for stale in [key for key in _loads if key != DEFAULT_MODEL][: -(MAX_LOADED - 1)]:
            if _loads[stale].future.done():
                del _loads[stale]
        return _loads[name]


def may_load(name: str) -> bool:
    return name in MODELS or name in OFFERED or name.startswith(TIMM_PREFIX)


def forget(name: str) -> None:
    with _lock:
        _loads.pop(name, None)


@cache
def warm_up() -> None:
    request(DEFAULT_MODEL)


def _load(name: str, load: Load) -> "Classifier":
    with _importing:  # two threads that import PyTorch's packages at once can see them half made
        from onepix_core.models.loading import load_model

        for module in ("search.attack", "explain.saliency", "explain.pictures"):
            import_module(f"onepix_core.{module}")
        import_module("scipy.optimize")

    def note(done: int, total: int) -> None:
        load.downloaded = (done, total)

    return OFFERED.get(name) or load_model(name, on_progress=note)
