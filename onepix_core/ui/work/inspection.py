"""What the Inspect page keeps for a visitor. What belongs to one run, such as a painting, is kept with that run."""

from dataclasses import dataclass

from onepix_core.attacks.settings import DEFAULT_OPTIMIZER
from onepix_core.ui.work.runs import Run


@dataclass
class InspectState:
    view: str = "Paint"
    rival: str = DEFAULT_OPTIMIZER
    """The optimizer to beat."""
    example: Run | None = None
    """Shown to a visitor with no run."""
