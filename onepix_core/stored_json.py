"""Read stored JSON as a pydantic model, within limits.

Three bytes of JSON, `{},`, can become a Python object and then a dozen validation errors. So the objects are
weighed before they are made, and each list is validated only as far as its first mistake.
"""

import json
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, FailFast, TypeAdapter, ValidationError

from onepix_core.errors import OnepixError
from onepix_core.text_files import check_size, read_bytes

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
