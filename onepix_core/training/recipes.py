"""How each family is trained. All of a family's variants share one recipe, so that only the change is compared."""

from dataclasses import dataclass

from onepix_core.models.variants import Variant


@dataclass(frozen=True)
class Recipe:
    epochs: int
    peak_rate: float
    cutout: bool = False
    clip: float | None = None
    """The longest gradient allowed. Without BatchNorm, one long one can kill a network."""
    agreement: float = 0
    """The weight of the difference between the scores of a clean image and of its noisy copy."""


RECIPES = {
    "cifar-cnn": Recipe(30, 0.15, cutout=True),
    "alexnet": Recipe(10, 0.05, clip=2),
    "resnet18": Recipe(8, 0.15),
}
HARDENING = Recipe(15, 0.03, agreement=0.5)


def recipe_for(variant: Variant) -> Recipe:
    return HARDENING if variant.noise == "pixels" else RECIPES[variant.family]
