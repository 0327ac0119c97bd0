"""`onepix train`."""

from pathlib import Path
from typing import Annotated

import typer

from onepix_core.cli.inputs import DeviceOption
from onepix_core.cli.output import JsonOption, emit, progress_bar
from onepix_core.models.variants import VARIANTS

DataArgument = Annotated[
    str, typer.Argument(help="cifar10 (downloaded once), a folder with a folder a class, or a folder of CelebA.")
]
AttributeOption = Annotated[str | None, typer.Option(help="CelebA's attribute to learn; by default Heavy_Makeup.")]
SideOption = Annotated[
    int | None, typer.Option(help="32, 64, or 224 for the full-width networks; by default 32, and 64 for CelebA.")
]
EpochsOption = Annotated[int | None, typer.Option(min=1, help="Passes over the images; by default the family's.")]


def train(
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    data: DataArgument = "cifar10",
    variant: Annotated[str, typer.Option(help=f"One of {', '.join(VARIANTS)}.")] = "cifar-cnn",
    attribute: AttributeOption = None,
    input_size: SideOption = None,
    epochs: EpochsOption = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Train a network and write a model folder. After a kill, the same command resumes."""
    from onepix_core.images.datasets import DataSet
    from onepix_core.training.train import Training
    from onepix_core.training.train import train as run

    with progress_bar("Training") as advance:
        training = Training(DataSet(data, attribute), variant, input_size, epochs, seed)
        card = run(training, out, device=device, on_progress=advance)
    summary = f"{card.accuracy:.2%} right on {card.test_images:,} test images. Use it with --model {out}"
    emit(as_json, {"out": str(out), **card.model_dump()}, summary)
