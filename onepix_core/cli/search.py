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

OPTIMIZER_HELP = (
    "hotspot (the default), de, pso, ga, sparse-rs, random, guided (white-box; the default with auto), "
    "or boundary (the default for a model that gives only a label)."
)


@dataclass(frozen=True)
class SearchOptions:
    optimizer: Annotated[str | None, typer.Option(help=OPTIMIZER_HELP)] = None
    pixels: Annotated[
        str | None, typer.Option(metavar="N|auto", help="The most edits allowed, or auto for the fewest. [default: 1]")
    ] = None
    size: Annotated[int | None, typer.Option(help="The side of each edit, in the model's pixels. [default: 1]")] = None
    budget: Annotated[int | None, typer.Option(help="The most tries: 2,000, or with auto as the model needs.")] = None
    seed: int = 0
    label: inputs.LabelOption = None
    target: inputs.TargetOption = None

    def run(
        self, model: "Classifier", picture: "Pixels", preset: str = "default", settings: Any = None, **more: Any
    ) -> "Result":
        """`preset` and `settings` are the optimizer's."""
        from onepix_core.attacks.attack import attack
        from onepix_core.attacks.defaults import settings_for
        from onepix_core.optimizers.table import make_optimizer

        pixels, robust = self.pixels and self.pixels.strip().lower(), more.get("robust", False)
        name = self.optimizer or settings_for(model, pixels=pixels, robust=robust).optimizer.name
        optimizer = make_optimizer(name, settings, preset)
        budget = settings_for(model, optimizer=optimizer, pixels=pixels, budget=self.budget, robust=robust).budget
        options: dict[str, Any] = asdict(self) | more | {"pixels": pixels, "optimizer": optimizer}
        with progress_bar("Searching") as advance:
            return attack(model, picture, on_progress=lambda queries, _: advance(queries, budget), **options)
