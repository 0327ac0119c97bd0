"""`onepix audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onepix_core.cli import inputs, own_model
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit, progress_bar
from onepix_core.errors import OnepixError
from onepix_core.models.registry import DEFAULT_MODEL

if TYPE_CHECKING:
    from onepix_core.studies.fewest import PixelsSetting
    from onepix_core.studies.study import Study

GATE_FAILED = 3
"""The exit code, since 1 is an error and 2 a mistyped command."""
LISTED = 10
PIXELS_HELP = "The most edits allowed, or auto for the fewest. By default auto, or 1 with --fail-above. Repeatable."


@with_groups
def audit(
    folder: Annotated[Path, typer.Argument(help="A flat folder, a folder with a folder a class, or a CSV of labels.")],
    *,
    out: Annotated[Path, typer.Option(help="The folder for the report, the tables and the attacked images.")],
    model: Annotated[list[str], typer.Option(help=f"{own_model.MODEL_HELP} Repeatable.")] = [DEFAULT_MODEL],
    csv: Annotated[Path | None, typer.Option(help="A table of labels; by default FOLDER/labels.csv, if any.")] = None,
    optimizer: Annotated[list[str] | None, typer.Option(help="As for attack. Repeatable.")] = None,
    pixels: Annotated[list[str] | None, typer.Option(metavar="N|auto", help=PIXELS_HELP)] = None,
    size: inputs.SizeOption = 1,
    budget: Annotated[int | None, typer.Option(help="The most tries: 500, or with auto as the model needs.")] = None,
    seed: Annotated[list[int], typer.Option(help="Repeatable.")] = [0],
    target: inputs.TargetOption = None,
    defence: inputs.DefenceOptions,
    fail_above: Annotated[
        str | None, typer.Option(metavar="RATE", help="Exit with code 3 if more than this is fooled: 0.2 or 20%.")
    ] = None,
    min_accuracy: Annotated[
        str | None, typer.Option(metavar="RATE", help="Exit with code 3 if the clean accuracy is below this.")
    ] = None,
    workers: inputs.WorkersOption = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    device: inputs.DeviceOption = "auto",
    own: own_model.OwnModel,
    as_json: JsonOption = False,
) -> None:
    """Attack every image of a folder and write a report. After a kill, the same command resumes."""
    limits = {
        "fail_above": None if fail_above is None else inputs.share("--fail-above", fail_above),
        "min_accuracy": None if min_accuracy is None else inputs.share("--min-accuracy", min_accuracy),
    }
    settings = [_pixels(each) for each in pixels or ["auto" if fail_above is None else "1"]]
    models = [inputs.open_model(name, **own.stated) for name in model]
    from onepix_core.reporting.audit.gate import failures
    from onepix_core.reporting.audit.running import audit as run

    with progress_bar("Auditing") as advance:
        done = run(
            models,
            folder,
            out=out,
            csv=csv,
            optimizer=optimizer or None,
            pixels=settings,
            size=size,
            budget=budget,
            seed=seed,
            target=target,
            **defence.settings,
            workers=workers,
            scheduler=scheduler,
            device=device,
            on_clean=lambda study: typer.echo(_before_the_attacks(study), err=as_json),
            on_progress=advance,
        )
    for finding in done.findings:
        record = finding.record() | {"left_out": len(done.study.header.skipped), "report": str(done.report)}
        emit(as_json, record, f"{finding.sentence} {finding.effort}")
    if fail_above is not None and not pixels:
        typer.echo(f"Without --pixels, --fail-above judges {done.findings[0].threat}.", err=as_json)
    typer.echo(f"Report: {done.report}", err=as_json)
    if reasons := [f"Failed: {reason}" for reason in failures(done.study, done.findings, **limits)]:
        typer.echo("\n".join(reasons), err=True)
        raise typer.Exit(GATE_FAILED)


def _pixels(text: str) -> "PixelsSetting":
    try:
        return "auto" if text.strip().lower() == "auto" else int(text)
    except ValueError:
        raise OnepixError(f"--pixels takes a whole number or auto, not {text!r}.") from None


def _before_the_attacks(study: "Study") -> str:
    from onepix_core.reporting.audit.findings import accuracy_in_words

    skipped = study.header.skipped
    lines = [accuracy_in_words(study, model.name) for model in study.plan.models]
    lines += [f"Left out {image!r}: {reason}" for image, reason in skipped[:LISTED]]
    if len(skipped) > LISTED:
        lines.append(f"{len(skipped) - LISTED:,} more were left out; images.csv will list them all.")
    return "\n".join(lines)
