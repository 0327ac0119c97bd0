"""What several commands take: a model, and files to write."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onepix_core.cli.output import progress_bar
from onepix_core.errors import OnepixError

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

ModelOption = Annotated[str, typer.Option(help="A name from `onepix models`, timm:NAME, or a model folder.")]


def open_model(name: str) -> "Classifier":
    with progress_bar("Loading the model") as advance:
        from onepix_core.models.loading import load_model

        return load_model(name, on_progress=advance)


def prepare_output(path: Path | None, suffix: str, source: Path) -> None:
    """Refuse a bad destination before the work, not after it."""
    if path is None:
        return
    if path.suffix.lower() != suffix or path.is_dir():
        raise OnepixError(f"'{path}' must be a file that ends in {suffix}.")
    if path.exists() and path.samefile(source):
        raise OnepixError(f"'{path}' is the input image; choose another name, so that it is not lost.")
    path.parent.mkdir(parents=True, exist_ok=True)
