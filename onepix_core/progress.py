"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[int, int], None]
"""Takes how much is done, and of how much."""
TitledProgress = Callable[[str, int, int], None]
"""Takes what is being done, too."""
