"""`onepix train`."""

from pathlib import Path
from typing import Annotated

import typer

from onepix_core.cli.output import JsonOption, emit, progress_bar


def train(
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    data: Annotated[
        str, typer.Argument(help="cifar10 (downloaded once), or a folder of train/CLASS/… and test/CLASS/….")
    ] = "cifar10",
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the training images.")] = 30,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: JsonOption = False,
) -> None:
    """Train the small 32 px network. After a kill, the same command resumes."""
    from onepix_core.training.train import train as run

    with progress_bar("Training") as advance:
        card = run(data, out, epochs=epochs, seed=seed, on_progress=advance)
    summary = f"{card.accuracy:.2%} right on {card.test_images:,} test images. Use it with --model {out}"
    emit(as_json, {"out": str(out), **card.model_dump()}, summary)
