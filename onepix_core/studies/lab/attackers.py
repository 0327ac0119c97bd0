"""The attackers that each model of a lab meets. Each is one study of that model."""

from typing import NamedTuple

from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.search.space import CORNER_COLOURS
from onepix_core.search.threat import ONE_PIXEL, Threat

THREE_PIXELS, SQUARES = Threat(3, 1), Threat(3, 2)
HOTSPOT, DE, MILD, NEIGHBOURS = "hotspot", "de", "hotspot-mild-colours", "hotspot-neighbours"
EXHAUSTIVE, LONG_DE = "every-pixel-in-8-colours", "de-four-times-the-tries"
THOROUGH = (EXHAUSTIVE, LONG_DE)
"""These cost more, and so meet only the models without a defence."""
EXHAUSTIVE_UP_TO = 32 * 32


class Attacker(NamedTuple):
    id: str
    optimizer: Optimizer
    threat: Threat
    budget: int


def for_variants(budget: int) -> list[Attacker]:
    return [Attacker(HOTSPOT, _hotspot(run=1), threat, budget) for threat in (ONE_PIXEL, SQUARES)]


def for_defences(budget: int, reach: int) -> list[Attacker]:
    """Every model meets the same attackers, so hotspot's disguise is stated and not left to adapt."""
    usual = {HOTSPOT: _hotspot(run=1), DE: make_optimizer(DE)}
    return [
        *(Attacker(*each, threat, budget) for threat in (ONE_PIXEL, THREE_PIXELS, SQUARES) for each in usual.items()),
        Attacker(MILD, _hotspot(reach=reach), ONE_PIXEL, budget),
        *(Attacker(NEIGHBOURS, _hotspot(run=3), threat, budget) for threat in (THREE_PIXELS, SQUARES)),
    ]


def thorough(budget: int, pixels: int) -> list[Attacker]:
    """hotspot tries nothing twice, so with this budget it tries all that the vulnerability map does, until a flip."""
    every_pixel = Attacker(EXHAUSTIVE, _hotspot(run=1, population=256), ONE_PIXEL, len(CORNER_COLOURS) * pixels)
    long_de = Attacker(LONG_DE, make_optimizer(DE), ONE_PIXEL, 4 * budget)
    return [every_pixel, long_de] if pixels <= EXHAUSTIVE_UP_TO else []


def _hotspot(**settings: int) -> Optimizer:
    return make_optimizer(HOTSPOT, settings)
