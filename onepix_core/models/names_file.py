"""A model's class names, from a file or an option, in the forms that people keep them."""

import ast
import csv
import json
import re
from typing import Any

from onepix_core.errors import OnepixError

MAX_CHARACTERS = 1_000_000
"""ImageNet-21k's names, with their synonyms, take about half of this."""
_NUMBERED = (
    re.compile(r"(?P<number>\d{1,9})(\.0(?=[,;\t]))?(?P<mark>\s*[,;:=\t]\s*|[.)]\s+|\s+(?:-\s+)?)(?P<name>.+)"),
    re.compile(r"(?P<name>.+)(?P<mark>[,;:=\t]) ?(?P<number>\d{1,9})"),
)


def parse_names(text: str, source: str) -> list[str]:
    """The names in the order of the outputs.

    `text` has a name a line, numbered or not, or one line of names, or a JSON or Python list or mapping.
    """
    if len(text) > MAX_CHARACTERS:
        raise OnepixError(f"{source} has more than {MAX_CHARACTERS:,} characters, too many for a list of classes.")
    text = re.sub(r"(?m)^(```|// |# ).*", "", text).strip()  # comments, and the fence round a pasted list
    if text[:1] + text[-1:] in ("[]", "{}") and ('"' in text or "'" in text or "," in text):
        names = _from_literal(text, source)
    else:
        lines = [line.strip(" \t\xa0").rstrip(",;\t ") for line in text.splitlines()]
        while lines and not lines[-1]:  # a spreadsheet's empty rows
            lines.pop()
        names = _from_row(lines[0], source) if len(lines) == 1 else _from_lines(lines, source)
    if not names:
        raise OnepixError(f"{source} holds no class names.")
    if "" in names:
        raise OnepixError(f"Label {names.index('') + 1} is empty; give one name for each of the model’s outputs.")
    return names


def _from_literal(text: str, source: str) -> list[str]:
    try:
        value = json.loads(text) if '"' in text.partition("'")[0] else ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = None
    if isinstance(value, dict):
        value = value.get("id2label", value)
    if isinstance(value, list) and all(isinstance(name, str | int) for name in value):
        return [str(name).strip() for name in value]
    if isinstance(value, dict):
        pairs: list[tuple[Any, Any]] = list(value.items())
        for numbered in ([(number, name) for name, number in pairs if isinstance(number, int)], pairs):
            if len(numbered) == len(pairs) and all(str(n).isdecimal() and isinstance(s, str) for n, s in numbered):
                return _in_order([(int(number), name.strip()) for number, name in numbered], source)
    raise OnepixError(f"{source} is neither a list of names nor a mapping of numbers and names; give one name a line.")


def _from_row(line: str, source: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=max(",;\t", key=line.count), skipinitialspace=True))
    except csv.Error as error:
        raise OnepixError(f"{source} is not a list of names: {error}.") from None
    return list(map(_unquoted, cells))


def _from_lines(lines: list[str], source: str) -> list[str]:
    filled = list(filter(None, lines))
    for pattern in _NUMBERED:
        matches = [pattern.fullmatch(re.sub(r'^"(\d+)"|"(\d+)"$', r"\1\2", line)) for line in filled]
        rows = [match for match in matches if match]
        if len(rows) < 2 or not all(matches[-len(rows) :]):  # titles and a heading may come first
            continue
        if not matches[0] and (mark := rows[0]["mark"].strip(" ")) and filled[-len(rows) - 1].count(mark) > 1:
            raise OnepixError(f"{source} has more than two columns; keep only the numbers and the names.")
        numbered = [(int(row["number"]), _unquoted(row["name"])) for row in rows]
        names = {name for _, name in numbered}
        if all(name.isdecimal() for name in names):
            continue
        # After a mere space the number may be part of the name, as in "20 km/h" or "1 euro".
        if rows[0]["mark"].strip(" ") or (_counts(numbered) and len(names) > len(rows) / 2 and matches[0]):
            return _in_order(numbered, source)
    return list(map(_unquoted, lines))


def _counts(numbered: list[tuple[int, str]]) -> bool:
    numbers = sorted(number for number, _ in numbered)
    return any(numbers == list(range(first, first + len(numbers))) for first in (0, 1))


def _in_order(numbered: list[tuple[int, str]], source: str) -> list[str]:
    if not _counts(numbered):
        raise OnepixError(f"The numbers in {source} skip or repeat; give one name for each output, in their order.")
    return [name for _, name in sorted(numbered)]


def _unquoted(name: str) -> str:
    name = name.strip()
    quoted = len(name) > 1 and name[0] == name[-1] and name[0] in "\"'"
    return name[1:-1].replace('""', '"').strip() if quoted else name
