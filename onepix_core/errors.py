"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class OnepixError(ValueError):
    """Something that the user can put right. The message is shown as it is, with no traceback."""


def unknown(kind: str, name: object, known: Iterable[str], advice: str = "") -> OnepixError:
    """An error for a name that is not among `known`, listing them, or the nearest few if they are many."""
    names = list(known)
    if len(names) > 12:
        names = get_close_matches(str(name), names, n=3, cutoff=0.5)
        hint = f"; did you mean {' or '.join(names)}?" if names else "."
    else:
        hint = f"; choose from {', '.join(names)}."
    return OnepixError(f"There is no {kind} called '{name}'{hint} {advice}".rstrip())
