"""The settings of an optimizer that disguises its edits when it knows of a defence."""

from typing import Any, Self

from pydantic import Field, model_validator

from onepix_core.models.spec import DefenceSpec
from onepix_core.optimizers.base import Optimizer
from onepix_core.search.threat import Threat

UNDISGUISED = {"reach": 255, "run": 1}


class Disguising(Optimizer):
    reach: int | None = Field(
        None, ge=1, le=255, description="How far a colour moves from the pixel’s own; less is milder."
    )
    run: int | None = Field(None, ge=1, le=8, description="Edits go in rows of this many, so that none stands alone.")

    @model_validator(mode="before")
    @classmethod
    def _both_or_neither(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Whoever sets one has chosen the disguise; with neither, it is chosen for the model's defence."""
        chosen = {name: given[name] for name in UNDISGUISED if given.get(name) is not None}
        return given | UNDISGUISED | chosen if chosen else given

    def adapted_to(self, defence: DefenceSpec | None, threat: Threat) -> Self:
        if self.run is not None:
            return self
        disguise = {}
        if defence and defence.lone_pixels_only and threat.size == 1:
            if threat.pixels > 1:
                disguise = {"run": 3 if threat.pixels == 3 else 2}
            elif defence.threshold is not None:
                disguise = {"reach": min(max(defence.threshold, 1), 255)}
        return self.model_copy(update=UNDISGUISED | disguise)
