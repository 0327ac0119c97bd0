"""The settings of an attack that leaves them unset, and the most that it can cost."""

from typing import Any

from onepix_core.arrays import is_small
from onepix_core.attacks.settings import DEFAULT_BUDGET, DEFAULT_OPTIMIZER, Settings
from onepix_core.attacks.survival import MOST_HANDLINGS, MOST_JUDGED
from onepix_core.models.classifier import Classifier
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.scoring.scorer import gains_from_windows
from onepix_core.search.handled_objective import COPIES
from onepix_core.search.threat import dot_size


def settings_for(
    model: Classifier,
    *,
    optimizer: str | Optimizer | None = None,
    pixels: Any = None,
    size: int | None = None,
    budget: int | None = None,
    seed: int = 0,
    fewest: bool = False,
    robust: bool = False,
    **others: Any,
) -> Settings:
    """The settings that `attack` runs with, given these arguments of its own."""
    if pixels is None:
        pixels = "auto" if robust else 1
    if optimizer is None:
        optimizer = default_optimizer(model, pixels, robust)
    if isinstance(optimizer, str):
        optimizer = make_optimizer(optimizer)
    settings = Settings(
        optimizer=optimizer,
        pixels=pixels,
        size=default_size(model, robust) if size is None else size,
        budget=default_budget(model, pixels, optimizer, robust) if budget is None else budget,
        seed=seed,
        fewest=fewest or pixels == "auto",
        robust=robust,
        grey=model.spec.channels == 1,
        **others,
    )
    return settings.model_copy(update={"optimizer": settings.optimizer.adapted_to(model.spec.defence, settings.threat)})


def default_size(model: Classifier, robust: bool = False) -> int:
    return min(dot_size(model.input_size), *model.input_size) if robust else 1


def default_optimizer(model: Classifier, pixels: int | str, robust: bool = False) -> str:
    if model.gives == "label":
        return "boundary"
    return "guided" if (robust or pixels == "auto") and model.gives == "gradients" else DEFAULT_OPTIMIZER


def default_budget(model: Classifier, pixels: int | str, optimizer: Optimizer, robust: bool = False) -> int:
    """A search for the fewest pixels spends all of it. With gradients, that takes about as long as 100 of them."""
    small = is_small(model.input_size)
    if robust:
        return 5000 if not optimizer.white_box else 1000 if small else 200
    if pixels != "auto":
        return DEFAULT_BUDGET
    if small:
        return 1000
    return 5000 if not optimizer.white_box else 500 if gains_from_windows(model) else 270


def most_calls(settings: Settings) -> int:
    """The most images that one attack sends to a model without gradients, checks included."""
    clean = 2  # through a defence, and without it
    checks = COPIES + MOST_JUDGED * (1 + 2 * MOST_HANDLINGS) if settings.robust else 2
    return clean + settings.budget + checks
