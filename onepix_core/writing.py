"""Write files so that neither a kill nor a second run can spoil them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from onepix_core.errors import OnepixError


def write_whole(path: Path, content: bytes | bytearray) -> None:
    """A kill leaves the old file or the new one, never a part."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), blocking=False):
            yield
    except Timeout:
        raise OnepixError(f"Another run is writing to '{path.parent}'; wait for it to end.") from None
