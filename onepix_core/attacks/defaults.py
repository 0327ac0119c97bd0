"""The optimizer and the budget of an attack that leaves them unset."""

from onepix_core.attacks.settings import DEFAULT_BUDGET, DEFAULT_OPTIMIZER
from onepix_core.models.classifier import Classifier
from onepix_core.optimizers.base import Optimizer
from onepix_core.scoring.scorer import gains_from_windows

SMALL_AREA = 64 * 64


def default_optimizer(model: Classifier, pixels: int | str) -> str:
    return "guided" if pixels == "auto" and model.gives == "gradients" else DEFAULT_OPTIMIZER


def default_budget(model: Classifier, pixels: int | str, optimizer: Optimizer) -> int:
    """A search for the fewest pixels spends all of it. With gradients, that takes about as long as 100 of them."""
    if pixels != "auto":
        return DEFAULT_BUDGET
    if model.input_size[0] * model.input_size[1] <= SMALL_AREA:
        return 1000
    return 5000 if not optimizer.white_box else 500 if gains_from_windows(model) else 270
