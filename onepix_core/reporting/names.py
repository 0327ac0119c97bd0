"""Optimizers and models as pages and reports call them, each always in its own colour."""

from onepix_core.models.registry import MODELS
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.reporting.palette import SERIES
from onepix_core.studies.plan import STUDY_PRESET


def optimizer_title(name: str) -> str:
    kind = OPTIMIZERS.get(name.removesuffix(STUDY_PRESET))
    return name if kind is None else kind.title + (", study’s settings" if name.endswith(STUDY_PRESET) else "")


def optimizer_look(name: str) -> tuple[str, bool]:
    """Its colour, and whether its line is dashed."""
    index = list(OPTIMIZERS).index(name.removesuffix(STUDY_PRESET))
    return SERIES[index % len(SERIES)], name.endswith(STUDY_PRESET)


def model_title(name: str) -> str:
    return MODELS[name].title if name in MODELS else name
