"""`pixels="auto"` as one of a study's threats."""

from typing import Annotated, Any, Literal

from pydantic import PlainSerializer, ValidatorFunctionWrapHandler, WrapValidator

from onepix_core.search.threat import MAX_PIXELS, Threat
from onepix_core.studies.version_1 import StoredThreat

PixelsSetting = int | Literal["auto"]


class Fewest(Threat):
    """As few edits as can be found, up to `pixels`. It paints like the fixed threat, but is never equal to it."""

    __slots__ = ()
    __hash__ = Threat.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fewest) and tuple(self) == tuple(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __str__(self) -> str:
        if self.robust:
            return "the fewest dots"
        return "the fewest " + ("pixels" if self.size == 1 else f"squares of {self.size}×{self.size}")


def threat_of(pixels: PixelsSetting, size: int) -> Threat:
    return Fewest(MAX_PIXELS, size) if pixels == "auto" else Threat(pixels, size)


def pixels_of(threat: Threat) -> PixelsSetting:
    """As `attack` takes it."""
    return "auto" if isinstance(threat, Fewest) else threat.pixels


def _read(given: Any, check: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(given, Fewest) or (isinstance(given, list | tuple) and given and given[0] == "auto"):
        return Fewest(*check([MAX_PIXELS, *given[1:3]]))
    return check(given)


StudyThreat = Annotated[
    StoredThreat, WrapValidator(_read), PlainSerializer(lambda threat: (pixels_of(threat), threat.size))
]
"""Given and stored as (pixels, size), where pixels may be "auto"."""
