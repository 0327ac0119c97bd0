"""What several commands take: a model, an attack's settings, and files to write."""

import io
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onepix_core.cli.output import progress_bar
from onepix_core.errors import OnepixError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from onepix_core.models.classifier import Classifier

SizeOption = Annotated[int, typer.Option(help="The side of each edit, in pixels.")]
LabelOption = Annotated[str | None, typer.Option(help="The true class; by default the model's answer.")]
TargetOption = Annotated[str | None, typer.Option(help="The wrong class to reach; by default any.")]
DeviceOption = Annotated[str, typer.Option(help="cpu, cuda, mps, or auto for cuda if present and else cpu.")]
WorkersOption = Annotated[int | None, typer.Option(help="Local processes; by default one a core.")]
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


def open_model(name: str, **stated: Any) -> "Classifier":
    with progress_bar("Loading the model") as advance:
        from onepix_core.models.loading import load_model

        return load_model(name, on_progress=advance, **stated)


@dataclass(frozen=True)
class DefenceOptions:
    defence: Annotated[str | None, typer.Option(help="Put the model behind median, repair, censor or masking.")] = None
    clean: Annotated[Path | None, typer.Option(help="For the censor: a folder of clean images to set it on.")] = None
    false_alarms: Annotated[
        str | None,
        typer.Option(metavar="RATE", help="For the censor: the share of clean images to flag; by default 5%."),
    ] = None

    @property
    def settings(self) -> dict[str, Any]:
        rate = None if self.false_alarms is None else share("--false-alarms", self.false_alarms)
        return asdict(self) | {"false_alarms": rate}

    def put_round(self, model: "Classifier") -> "Classifier":
        from onepix_core.defences.defend import defend_if_asked

        return defend_if_asked(model, **self.settings)


def share(option: str, text: str) -> float:
    try:
        rate = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise OnepixError(f"{option} takes a share such as 0.2, or a percentage such as 20%, not '{text}'.")
    return rate


def prepare_output(path: Path | None, suffixes: tuple[str, ...], source: Path) -> None:
    """Refuse a bad destination before the work, not after it."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise OnepixError(f"'{path}' must be a file that ends in {' or '.join(suffixes)}.")
    if path.exists() and source.exists() and path.samefile(source):
        raise OnepixError(f"'{path}' is the input; choose another name, so that it is not lost.")
    path.parent.mkdir(parents=True, exist_ok=True)


def write_figure(path: Path, figure: "Figure") -> None:
    from onepix_core.files import write_whole

    drawn = io.BytesIO()
    figure.savefig(drawn, format=path.suffix[1:].lower())
    write_whole(path, drawn.getvalue())
