"""Searches under way or done. Visitors who ask for the very same one share it, so it is computed once."""

import hashlib
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Event, Lock
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.attacks.result import Result
from onepix_core.images.reading import load_image
from onepix_core.search.history import Frame
from onepix_core.ui.work.jobs import Turn
from onepix_core.ui.work.photo_pair import PhotoPair
from onepix_core.ui.work.picture import Picture

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

_searches: WeakValueDictionary[Hashable, "Search"] = WeakValueDictionary()
"""Weak, so that a search of an upload goes when the last visitor who has it goes."""
_recent: deque["Search"] = deque(maxlen=64)
"""Of bundled images only."""
_lock = Lock()


@dataclass(eq=False)
class Search:
    turn: Turn = field(default_factory=Turn)
    future: Future[Result] = field(default_factory=Future)
    frames: tuple[Frame, ...] = ()
    has_news: Event = field(default_factory=Event)
    """Set once there is a frame or an end to show."""
    watchers: int = 0
    photos: PhotoPair | None = None
    """Of a robust search that has ended. Its result keeps no photo, which may take 150 MB."""

    @classmethod
    def ended(cls, result: Result) -> Self:
        search = cls()
        search.future.set_result(result)
        return search

    @property
    def is_spoilt(self) -> bool:
        return self.turn.stop.is_set() or (self.future.done() and self.future.exception() is not None)

    def leave(self) -> bool:
        """Whether this was its last watcher, which ends the search."""
        with _lock:
            self.watchers -= 1
            if self.watchers > 0:
                return False
            if not self.future.done():
                self.turn.stop.set()
        return True


def watch(model: "Classifier", image: Pixels | Picture, options: dict[str, Any], *, bundled: bool) -> Search:
    """A time limit makes a search depend on the clock, so such a one is never shared.

    `image` is the model's input, or for a robust search the picture, which is unpacked only when its turn comes.
    """
    key = object() if options.get("time_limit") else (model.name, _digest(image), frozenset(options.items()))
    with _lock:
        search = _searches.get(key)
        if search is None or search.is_spoilt:
            search = _searches[key] = _start(model, image, options)
            if bundled:
                _recent.append(search)
        search.watchers += 1
    return search


def _start(model: "Classifier", image: Pixels | Picture, options: dict[str, Any]) -> Search:
    from onepix_core.attacks.attack import attack

    search = Search()
    turn, has_news = search.turn, search.has_news

    def keep(_: int, frames: tuple[Frame, ...]) -> None:
        search.frames = frames
        if len(frames) > 1:
            has_news.set()
        turn.pause(has_shown=len(frames) > 1)

    return _run(search, image, lambda pixels: attack(model, pixels, stop=turn.stop, on_progress=keep, **options))


def judge(model: "Classifier", picture: Picture, result: Result) -> Search:
    """The last step of a robust search, for a visitor who has left one that goes on for others."""
    from onepix_core.attacks.survival import judged

    rng = np.random.default_rng(result.settings.seed + 1)
    return _run(Search(frames=result.frames), picture, lambda photo: judged(result, model, photo, rng))


def _run(search: Search, image: Pixels | Picture, work: Callable[[Pixels], Result]) -> Search:
    def run() -> Result:
        pixels = load_image(image.data) if isinstance(image, Picture) else image
        result = work(pixels)
        if result.photo is not None:
            search.photos = PhotoPair.of(pixels, result.photo)
        return result.model_copy(update={"photo": None})

    search.future = search.turn.start(run, photo_pixels=image.area if isinstance(image, Picture) else 0)
    search.future.add_done_callback(lambda _: search.has_news.set())
    return search


def _digest(image: Pixels | Picture) -> Hashable:
    return image.key if isinstance(image, Picture) else hashlib.sha256(image.tobytes()).digest()
