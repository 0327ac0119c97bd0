"""Options that several commands share are written once, as a dataclass. Typer itself knows only flat lists."""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Each keyword parameter whose type is a dataclass shows as that class's fields."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)}
    flat = [
        each.replace(kind=each.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for each in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]

    flat.sort(key=_is_set_apart)

    @wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{f.name: values.pop(f.name) for f in fields(group) if f.name in values})
        command(**values)

    vars(run)["__signature__"] = inspect.Signature(flat)
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


def _is_set_apart(parameter: inspect.Parameter) -> bool:
    """An option with a panel of its own goes last in the help, so that it does not bury the everyday ones."""
    return any(getattr(note, "rich_help_panel", None) for note in getattr(parameter.annotation, "__metadata__", ()))
