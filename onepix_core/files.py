"""Users' files: written so that no kill, full disk or second run can spoil them, and read within limits."""

import errno
import json
import os
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from charset_normalizer import from_bytes
from filelock import FileLock, Timeout
from pydantic import BaseModel, FailFast, TypeAdapter, ValidationError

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


MAX_TEXT_MEGABYTES = 50


def read_text(path: Path, *, western: bool = False) -> str:
    """UTF-8 or UTF-16, and with `western` Windows-1252 too.

    Any other code page passes for Windows-1252, with wrong letters. So that is only for text that is then matched
    against known names, where a wrong letter cannot go unnoticed.
    """
    encodings = ["utf_8", "utf_16", *["cp1252"] * western]
    text = from_bytes(read_bytes(path, MAX_TEXT_MEGABYTES), cp_isolation=encodings, threshold=1).best()
    if text is None or "\0" in str(text):
        raise OnepixError(f"'{path}' is not UTF-8 text; save it as UTF-8, or in a spreadsheet save it as CSV UTF-8.")
    return str(text)


def read_bytes(path: Path, megabytes: int) -> bytes:
    if not path.is_file():
        raise OnepixError(f"There is no file '{path}'.")
    check_size(path.stat().st_size, megabytes, f"'{path}'")
    return path.read_bytes()


def check_size(size: int, megabytes: int, name: str) -> None:
    if size > megabytes * 2**20:
        raise OnepixError(f"{name} is larger than {megabytes:,} MB.")


MAX_MEGABYTES = 20
ROOM = 150 * 2**20
"""For the parsed objects. The largest run, of 1,000 edits in 160 frames, needs half of it."""
ROOM_PER_RECORD, MOST_ROOM_PER_BYTE = 4000, 25
MAX_KEYS = 200
_MEMORY = {"{": 200, "[": 100, ":": 100, ",": 60, '"': 40}
"""The most bytes that Python needs for what each mark brings."""
_CHUNK = 2**18
Model = TypeVar("Model", bound=BaseModel)
Place = tuple[str | int, ...]


def read_json(kind: type[Model], file: Path, what: str) -> Model:
    return parse_json(kind, read_bytes(file, MAX_MEGABYTES), f"'{file}'", what)


def parse_json(
    kind: type[Model], data: str | bytes, name: str, what: str, *, megabytes: int = MAX_MEGABYTES, records: int = 0
) -> Model:
    """Make a `kind` from `data`, or raise an OnepixError such as "`name` is not `what`, or it is damaged".

    A format that grows with the user's images gives the number of its `records`, and gets room for each.

    Three bytes of JSON, `{},`, can become a Python object and then a dozen validation errors. So the objects are
    weighed before they are made, and each list is validated only as far as its first mistake.
    """
    check_size(len(data), megabytes, name)
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise OnepixError(f"{name} is not {what}, or it is not saved as UTF-8.") from None
    if not _fits(text, ROOM + min(records * ROOM_PER_RECORD, len(data) * MOST_ROOM_PER_BYTE)):
        raise OnepixError(f"{name} is not {what}, or it is damaged: it holds far too many values.")
    try:
        value = json.loads(text, object_pairs_hook=_checked_object)
        if not _is_newer(kind, value):
            return kind.model_validate(_with_lists_validated(kind, value, ()))
    except (ValueError, RecursionError) as error:
        raise OnepixError(f"{name} is not {what}, or it is damaged: {_cause(error, ())}.") from None
    raise OnepixError(f"{name} was saved by a newer onepix; upgrade to open it.")


def _fits(text: str, room: int) -> bool:
    room -= len(text) * (1 if text.isascii() else 4)
    text, in_string = text.replace("\\\\", "").replace('\\"', ""), 0
    for start in range(0, len(text), _CHUNK):
        parts = text[start : start + _CHUNK].split('"')
        marks = '"'.join(parts[in_string::2])  # one quote for each string
        room -= sum(marks.count(mark) * memory for mark, memory in _MEMORY.items())
        in_string = (in_string + len(parts) - 1) % 2
        if room < 0:
            return False
    return True


def _checked_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(pairs) > MAX_KEYS:
        raise ValueError(f"one entry has more than {MAX_KEYS} keys")
    if len(entry := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"it gives '{key}' twice in one entry")
    return entry


def _is_newer(kind: type[BaseModel], value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("version"), int) or "version" not in _fields(kind):
        return False
    fields = _fields(kind)
    return bool(value.get("format") == fields["format"].default and value["version"] > fields["version"].default)


def _with_lists_validated(hint: Any, value: Any, place: Place) -> Any:
    """Left to itself, pydantic goes on after a mistake and keeps an error for every other one."""
    if isinstance(value, dict):
        for key, field in _fields(hint).items():
            if isinstance(inner := value.get(key), list):
                for rule in field.metadata:
                    if len(inner) > (longest := getattr(rule, "max_length", len(inner))):
                        raise ValueError(f"{key} has more than {longest:,} items")
            if isinstance(inner, list | dict):
                value[key] = _with_lists_validated(field.annotation, inner, (*place, key))
    elif isinstance(value, list) and (item := _item_type(hint)):
        where = place
        try:
            if not _fields(item):
                if hasattr(item, "_fields") and any(isinstance(row, list) and len(row) > MAX_KEYS for row in value):
                    raise ValueError(f"a row of {place[-1]} is too long")
                return _list_of(item).validate_python(value)
            for index, each in enumerate(value):
                where = (*place, index)
                value[index] = item.model_validate(_with_lists_validated(item, each, where))
        except ValidationError as error:
            raise ValueError(_cause(error, where)) from None
    elif isinstance(value, list) and hasattr(hint, "_fields") and len(value) > MAX_KEYS:
        raise ValueError(f"{place[-1]} is too long")  # a named tuple gives an error for each spare item
    return value


@cache
def _fields(hint: Any) -> dict[str, Any]:
    return dict(getattr(hint, "model_fields", {}))


def _item_type(hint: Any) -> Any:
    """X, for list[X] or tuple[X, ...]."""
    return get_args(hint)[0] if get_origin(hint) is list or get_args(hint)[1:] == (...,) else None


@cache
def _list_of(item: Any) -> TypeAdapter[Any]:
    return TypeAdapter(Annotated[list[item], FailFast()])


def _cause(error: Exception, place: Place) -> str:
    if not isinstance(error, ValidationError):
        return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:300]
    problem = error.errors(include_url=False, include_input=False)[0]
    where = " ".join(f"number {part + 1}" if isinstance(part, int) else part for part in (*place, *problem["loc"]))
    return f"{where}: {problem['msg'].removeprefix('Value error, ')}".strip(": .")[:300]
