"""Run the user's own code, named as FILE.py:NAME or package.module:NAME. Pages and stored files can never name any."""

import re
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from inspect import isfunction
from pathlib import Path
from typing import Any

from torch import nn

from onepix_core.errors import OnepixError
from onepix_core.models.classifier import Classifier

CODE = re.compile(r"(?P<source>.+\.py|[A-Za-z_][\w.]*):(?P<name>[A-Za-z_]\w*)")


def call_factory(source: str, name: str) -> Classifier | nn.Module:
    with _users_code(source, name) as function:
        if not callable(function):
            raise OnepixError(f"{source} has no function called {name}.")
        made = function if isinstance(function, nn.Module) else function()
    if not isinstance(made, Classifier | nn.Module):
        raise OnepixError(f"{source}:{name} returned {type(made).__name__}, not a Classifier or a torch module.")
    return made


def find_transform(text: str) -> Any:
    """The transform that FILE.py:NAME holds, or that it returns if it is a function of no arguments."""
    if not (code := CODE.fullmatch(text)):
        raise OnepixError(f"--preprocess takes FILE.py:NAME, where NAME is your torchvision transform, not '{text}'.")
    with _users_code(**code.groupdict()) as found:
        if found is None:
            raise OnepixError(f"{code['source']} has no transform called {code['name']}.")
        return found() if isfunction(found) else found


@contextmanager
def _users_code(source: str, name: str) -> Iterator[Any]:
    """What the file or module calls `name`. An error in it, or in the block, becomes one sentence."""
    is_file = source.endswith(".py")
    sys.path.append(str(Path(source).expanduser().resolve().parent if is_file else Path.cwd()))
    try:
        names = runpy.run_path(str(Path(source).expanduser())) if is_file else vars(import_module(source))
        yield names.get(name)
    except OnepixError:
        raise
    except Exception as error:
        raise OnepixError(f"{source}:{name} failed with {type(error).__name__}: {error}") from error
