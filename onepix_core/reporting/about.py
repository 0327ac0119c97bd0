"""What made a result, in one line."""

from onepix_core.attacks.settings import Settings
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.reporting.names import model_title
from onepix_core.reporting.wording import count
from onepix_core.search.threat import Threat

STALE = "An earlier result: the controls have changed since."
CUT_SHORT = "It was cut short, because the connection was lost for too long."


def about(
    model: str, picture: str, settings: Settings, target: str | None = None, *, defence: str = "", race: bool = False
) -> str:
    """As "Small CNN · cat, image 00000 · Hotspot · 1 pixel · up to 500 tries · seed 0", then any rarer settings.

    In a `race`, each lane names its own optimizer.
    """
    parts = [
        f"{model_title(model)}, beside {defence}" if defence else model_title(model),
        picture,
        "" if race else settings.optimizer.title,
        _fewest(settings) if settings.pixels == "auto" else str(settings.threat),
        "built to survive an upload" * settings.robust,
        f"up to {count(settings.budget, 'try', 'tries')}",
        f"seed {settings.seed}",
    ]
    return " · ".join([*filter(None, parts), *rare_settings(settings, target)])


def rare_settings(settings: Settings, target: str | None) -> list[str]:
    """Those that are off, or at their defaults, unless someone sets them."""
    parts = {
        f"target {target}": target is not None,
        f"time limit {settings.time_limit or 0:g} s": settings.time_limit is not None,
        "fewest pixels": settings.fewest and settings.pixels != "auto",
    }
    return [*filter(parts.get, parts), *_tuning(settings.optimizer, settings.threat)]


def _fewest(settings: Settings) -> str:
    size = settings.size
    if settings.robust:
        return f"the fewest dots of {size}×{size}"
    return "the fewest pixels" if size == 1 else f"the fewest squares of {size}×{size}"


def _tuning(optimizer: Optimizer, threat: Threat) -> list[str]:
    if type(optimizer) not in OPTIMIZERS.values():
        return []
    usual = OPTIMIZERS[optimizer.name].model_validate({}).adapted_to(None, threat)
    changed = {name: value for name, value in optimizer if value not in (None, getattr(usual, name))}
    return [f"{name.replace('_', ' ')} {value}" for name, value in changed.items()]
