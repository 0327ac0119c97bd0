"""Count the calls to a model that is only a function, since it may be a paid service. Each image sent is one call."""

import threading
import time
from dataclasses import dataclass, replace
from typing import Any, Self

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError
from onepix_core.models.classifier import Classifier, Forward

_this_thread = threading.local()


class CallFailed(OnepixError):
    """The model's function raised an error. The message is the start of a sentence."""


@dataclass
class Meter:
    """Stands in for a model's `forward`."""

    name: str
    forward: Forward
    seconds_a_call: float = float("inf")
    """The least so far."""

    def __call__(self, images: Pixels) -> Any:
        _this_thread.calls = calls_in_this_thread() + len(images)
        started = time.perf_counter()
        try:
            scores = self.forward(images)
        except Exception as error:  # a user's function can fail in any way
            reason = ": ".join(filter(None, (type(error).__name__, " ".join(str(error).split())[:300].rstrip("."))))
            raise CallFailed(f"A call to {self.name} failed ({reason})") from error
        self.seconds_a_call = min(self.seconds_a_call, (time.perf_counter() - started) / len(images))
        return scores


class Tally:
    """The calls of one run: those made in this thread, and those that its jobs `add`.

    As a context, it ends the sentence of a failed call.
    """

    def __init__(self) -> None:
        self._offset = -calls_in_this_thread()

    @property
    def calls(self) -> int:
        return self._offset + calls_in_this_thread()

    def add(self, calls: int) -> None:
        self._offset += calls

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, CallFailed):
            raise OnepixError(f"{error} in a run of {self.calls:,} calls; repeat the command to go on.") from error


def counted(model: Classifier) -> Classifier:
    """The same model, with its calls counted unless it is a network that runs here."""
    if model.undefended.network:
        return model
    inner = replace(model.undefended, forward=Meter(model.undefended.name, model.undefended.forward))
    changes: dict[str, Any] = {"forward": inner.forward, "inner": inner}
    return inner if model is model.undefended else replace(model, **changes)


def is_counted(model: Classifier) -> bool:
    return isinstance(model.forward, Meter)


def calls_in_this_thread() -> int:
    """All so far. A job runs in one thread, so the rise over a job is that job's own."""
    calls: int = getattr(_this_thread, "calls", 0)
    return calls
