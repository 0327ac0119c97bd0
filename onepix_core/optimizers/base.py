"""An optimizer is its settings, plus a loop that asks the objective for margins until the objective ends it."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self

import numpy as np

from onepix_core.errors import OnepixError
from onepix_core.models.spec import DefenceSpec
from onepix_core.search.checked_settings import CheckedSettings
from onepix_core.search.objective import Objective
from onepix_core.search.pruning import prune
from onepix_core.search.threat import Threat, as_candidate, count_visible, visible_edits

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

COUNT_STEPS, STEP_SHARE = (1, 3, 10, 30, 100, 300), 0.08
"""A search for the fewest edits gives each of these counts this share of its budget, until one succeeds."""


class Optimizer(CheckedSettings):
    name: str
    title: ClassVar[str] = "Your own optimizer"
    explanation: ClassVar[str] = ""
    """Two plain sentences."""
    white_box: ClassVar[bool] = False
    """Whether it reads gradients. Other optimizers see the image and the margins only."""
    needs_scores: ClassVar[bool] = True
    """Whether it follows the margin's slope, of which a model that gives only a label has none."""
    study_preset: ClassVar[dict[str, Any]] = {}
    """The settings of the study that this project repeats, if it ran this optimizer."""

    def check_can_attack(self, model: "Classifier") -> None:
        if self.needs_scores and model.gives == "label":
            raise OnepixError(
                f"{self.name} needs scores, and {model.name} gives only a label, so it would look safer than it is; "
                "leave the optimizer unset, or choose boundary."
            )
        if self.white_box and model.gives != "gradients":
            raise OnepixError(f"{self.name} needs gradients, which a function or a defended model does not give.")

    def adapted_to(self, defence: DefenceSpec | None, threat: Threat) -> Self:
        """The settings that really run: any left open are chosen for this defence and threat."""
        return self

    @abstractmethod
    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        """Raise the margin, until the objective raises SearchOver.

        `objective(candidates)` takes edits (n, pixels, 5) from `objective.space` and returns margins (n,). Draw all
        chance from `rng`, so that a seed repeats. docs/architecture.md has an example.
        """

    def search_fewest(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        """Look for a success with as few edits as can be, until the objective raises SearchOver.

        This steps the count up until `search` succeeds, and then down. An optimizer may have a better way.
        """
        cap = objective.threat.pixels
        for pixels in (*(step for step in COUNT_STEPS if step < cap), cap):
            if not objective.success:
                with objective.stage(pixels, STEP_SHARE * objective.limits.budget if pixels < cap else np.inf):
                    self.search(objective, rng)
        while True:
            assert objective.success
            prune(objective, as_candidate(visible_edits(objective.success.edits)))
            with objective.stage(count_visible(objective.success.edits) - 1):
                self.search(objective, rng)
