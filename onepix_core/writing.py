"""Write files so that no kill, full disk or second run can spoil them."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from onepix_core.errors import OnepixError


def write_whole(path: Path, content: str | bytes | bytearray) -> None:
    """Leave the old file or the new one, never a part. Text is written as UTF-8.

    A link is written through, a file keeps its permissions, and of two writers at once the later one wins.
    """
    data = content.encode() if isinstance(content, str) else content
    with _naming(path):
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        if (replacing := target.exists()) and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        partial = target.with_name(f".onepix-{secrets.token_hex(8)}.partial")
        try:
            with partial.open("xb") as file:
                if replacing:
                    with suppress(OSError):  # a memory stick has no permissions
                        shutil.copymode(target, partial)
                file.write(data)
                if replacing:  # or a power cut could lose both
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def append_whole(path: Path, content: bytes) -> None:
    """Add all of `content` to a file that the caller has locked, or none of it."""
    with _naming(path):
        size = path.stat().st_size
        try:
            with path.open("ab") as file:
                file.write(content)
        except OSError:
            os.truncate(path, size)
            raise


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OnepixError(f"'{path}' could not be written: {error.strerror or error}.") from error


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), blocking=False):
            yield
    except Timeout:
        raise OnepixError(f"Another run is writing to '{path.parent}'; wait for it to end.") from None
