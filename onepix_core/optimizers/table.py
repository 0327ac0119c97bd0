"""Every optimizer by name. Pages, commands and tests all read this table."""

from collections.abc import Mapping
from typing import Any

from onepix_core.errors import OnepixError, unknown
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.boundary import Boundary
from onepix_core.optimizers.de import DifferentialEvolution
from onepix_core.optimizers.ga import Genetic
from onepix_core.optimizers.guided import Guided
from onepix_core.optimizers.hotspot import Hotspot
from onepix_core.optimizers.pso import ParticleSwarm
from onepix_core.optimizers.random import RandomSearch
from onepix_core.optimizers.sparse_rs import SparseRS

_KINDS: tuple[type[Optimizer], ...] = (
    Hotspot,
    DifferentialEvolution,
    ParticleSwarm,
    Genetic,
    SparseRS,
    RandomSearch,
    Guided,
    Boundary,
)
OPTIMIZERS = {kind.model_fields["name"].default: kind for kind in _KINDS}


def make_optimizer(name: str, settings: Mapping[str, Any] | None = None, preset: str = "default") -> Optimizer:
    """The optimizer's "default" or "study" settings, with `settings` laid over them.

    Example:
        `attack(model, image, optimizer=make_optimizer("pso", {"population": 100}))`
    """
    if name not in OPTIMIZERS:
        raise unknown("optimizer", name, OPTIMIZERS)
    if preset not in ("default", "study"):
        raise unknown("preset", preset, ("default", "study"))
    kind, settings = OPTIMIZERS[name], settings or {}
    if preset == "study" and not kind.study_preset:
        raise OnepixError(f"The study did not run {name}, so it has no study preset.")
    if strangers := [key for key in settings if key not in kind.model_fields]:
        raise unknown(f"setting of {name}", strangers[0], [field for field in kind.model_fields if field != "name"])
    return kind(**{**(kind.study_preset if preset == "study" else {}), **settings})
