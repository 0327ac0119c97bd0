"""A robust attack holds its photo at full size. Only so many may at once, and the others wait with theirs packed."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

MOST_PIXELS = 150_000_000
"""More than the largest picture that can be read, so that each gets in at last."""
_held: list[int] = []
_changed = Condition()


@contextmanager
def room_for(pixels: int) -> Iterator[None]:
    """Enter it before taking a seat: whoever holds the room needs a seat to finish."""
    with _changed:
        _changed.wait_for(lambda: sum(_held) + pixels <= MOST_PIXELS)
        _held.append(pixels)
    try:
        yield
    finally:
        with _changed:
            _held.remove(pixels)
            _changed.notify_all()
