"""One search on one picture, for `attack` and `explain`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onepix_core.cli import inputs
from onepix_core.cli.output import progress_bar

if TYPE_CHECKING:
    from onepix_core.arrays import Pixels
    from onepix_core.attacks.result import Result
    from onepix_core.models.classifier import Classifier

OPTIMIZER_HELP = "hotspot, de, pso, ga, sparse-rs, random, or guided (white-box)."


@dataclass(frozen=True)
class SearchOptions:
    optimizer: Annotated[str, typer.Option(help=OPTIMIZER_HELP)] = "hotspot"
    pixels: Annotated[int, typer.Option(help="The most edits allowed.")] = 1
    size: inputs.SizeOption = 1
    budget: inputs.BudgetOption = 2000
    seed: int = 0
    label: inputs.LabelOption = None
    target: inputs.TargetOption = None

    def run(self, model: "Classifier", picture: "Pixels", **more: Any) -> "Result":
        from onepix_core.attacks.attack import attack

        with progress_bar("Searching") as advance:
            options = asdict(self) | more
            return attack(model, picture, on_progress=lambda queries, _: advance(queries, self.budget), **options)
