"""Short work that a page does itself, behind a progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager

from streamlit.delta_generator import DeltaGenerator

from onepix_core.arrays import Progress
from onepix_core.ui.work.jobs import Turn


@contextmanager
def progress_in(slot: DeltaGenerator, title: str) -> Iterator[Progress]:
    """Work that reports here takes turns with others', and ends at the visitor's next click, which the call raises."""
    turn = Turn()

    def advance(done: int, total: int) -> None:
        slot.progress(done / total, f"Working out: {title}")
        turn.pause(has_shown=False)

    with turn.seat():
        yield advance
