"""How each family is trained. All of a family's variants share one recipe, so that only the change is compared."""

from dataclasses import dataclass

from onepix_core.models.variants import Variant


@dataclass(frozen=True)
class Recipe:
    epochs: int
    peak_rate: float
    cutout: bool = False
    adam: bool = False
    """AdamW for SGD, under which a narrow network with dropout 0.9 learns almost nothing."""
    half: bool = False
    """Round the final weights to 16 bits, which halves the file."""
    clip: float | None = None
    """The longest gradient allowed."""
    agreement: float = 0
    """The weight of the difference between the scores of a clean image and of its noisy copy."""
    sample: int | None = None
    """If set, an epoch is a single step on this many random images, so that a training can be of any length."""
    tuning: bool = False
    """For a trained network of any kind. Only BatchNorm is in training mode, so there is no dropout, and the rate is a
    share of each tensor's usual size, so that it does not depend on the network's scale."""


RECIPES = {
    "cifar-cnn": Recipe(30, 0.15, cutout=True),
    "alexnet": Recipe(9, 0.0015, adam=True, half=True),
    "resnet18": Recipe(6, 0.15),
}
HARDENING = Recipe(22, 0.06, clip=5, agreement=2.5)


def recipe_for(variant: Variant) -> Recipe:
    return HARDENING if variant.noise == "pixels" else RECIPES[variant.family]
