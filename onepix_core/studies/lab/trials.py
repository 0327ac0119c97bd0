"""The attacks that a lab makes on each model."""

from typing import NamedTuple

from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.search.space import CORNER_COLOURS
from onepix_core.search.threat import Threat

PIXEL, THREE, SQUARES = Threat(1, 1), Threat(3, 1), Threat(3, 2)
HOTSPOT, DE, MILD, NEIGHBOURS = "hotspot", "de", "hotspot, mild colours", "hotspot, neighbours"
EXHAUSTIVE, LONG_DE = "every pixel in 8 colours", "de, four times the tries"
THOROUGH = (EXHAUSTIVE, LONG_DE)
EXHAUSTIVE_UP_TO = 32 * 32


class Trial(NamedTuple):
    attacker: str
    optimizer: Optimizer
    edits: Threat
    budget: int


def for_variants(budget: int) -> list[Trial]:
    return [Trial(HOTSPOT, _hotspot(run=1), edits, budget) for edits in (PIXEL, SQUARES)]


def for_defences(budget: int, reach: int) -> list[Trial]:
    """Every model meets the same attackers, so hotspot's disguise is stated and not left to adapt."""
    usual = {HOTSPOT: _hotspot(run=1), DE: make_optimizer(DE)}
    return [
        *(Trial(*attacker, edits, budget) for edits in (PIXEL, THREE, SQUARES) for attacker in usual.items()),
        Trial(MILD, _hotspot(reach=reach), PIXEL, budget),
        *(Trial(NEIGHBOURS, _hotspot(run=3), edits, budget) for edits in (THREE, SQUARES)),
    ]


def thorough(budget: int, pixels: int) -> list[Trial]:
    """hotspot tries nothing twice, so with this budget it is the weak-spot map, cut short at the first flip."""
    every_pixel = Trial(EXHAUSTIVE, _hotspot(run=1, population=256), PIXEL, len(CORNER_COLOURS) * pixels)
    return [every_pixel, Trial(LONG_DE, make_optimizer(DE), PIXEL, 4 * budget)] * (pixels <= EXHAUSTIVE_UP_TO)


def _hotspot(**settings: int) -> Optimizer:
    return make_optimizer(HOTSPOT, settings)
