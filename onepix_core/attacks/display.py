"""Let a record show itself in a notebook, though all drawing is done in reporting/, which it may not import."""

from collections.abc import Callable
from typing import Any, ClassVar


class ShownInNotebooks:
    draw: ClassVar[Callable[[Any], str]]
    """From a record to HTML. The package's `__init__`, which stands above every layer, sets it."""

    def _repr_html_(self) -> str:
        return ShownInNotebooks.draw(self)
