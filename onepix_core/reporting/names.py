"""Optimizers and models as pages and reports call them, each always in its own colour."""

from onepix_core.models.registry import MODELS
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.reporting.palette import SERIES

STUDY_PRESET = "-study"


def contestants() -> dict[str, Optimizer]:
    """Every optimizer at its defaults, then those that the study ran, at its settings."""
    presets = (name for name, kind in OPTIMIZERS.items() if kind.study_preset)
    return {name: make_optimizer(name) for name in OPTIMIZERS} | {
        name + STUDY_PRESET: make_optimizer(name, preset="study") for name in presets
    }


def optimizer_title(name: str) -> str:
    kind = OPTIMIZERS.get(name.removesuffix(STUDY_PRESET))
    return name if kind is None else kind.title + (", study’s settings" if name.endswith(STUDY_PRESET) else "")


def optimizer_look(name: str) -> tuple[str, bool]:
    """Its colour, and whether its line is dashed."""
    index = list(OPTIMIZERS).index(name.removesuffix(STUDY_PRESET))
    return SERIES[index % len(SERIES)], name.endswith(STUDY_PRESET)


def model_title(name: str) -> str:
    return MODELS[name].title if name in MODELS else name
