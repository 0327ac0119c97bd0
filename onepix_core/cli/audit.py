"""`onepix audit`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from onepix_core.cli import inputs
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit, titled_progress_bar
from onepix_core.cli.own_model import ManyModelOptions
from onepix_core.errors import OnepixError

if TYPE_CHECKING:
    from onepix_core.reporting.audit.result import Audit
    from onepix_core.studies.fewest import PixelsSetting
    from onepix_core.studies.study import Study

GATE_FAILED = 3
"""The exit code, since 1 is an error and 2 a mistyped command."""
LISTED = 10
PIXELS_HELP = "The most edits allowed, or auto for the fewest. By default auto, or 1 with --fail-above. Repeatable."
SIZE_HELP = "The side of each edit: 1, or with --robust as the model needs. Repeatable."
ROBUST_HELP = "Put dots that survive an upload on the full-size photos, and write them as JPEG files."
SAMPLE_HELP = "Without --robust, so many images, drawn by the seed, get a robust attack too."
CALLS_HELP = "For a model that is a function: refuse to start if it could be sent more images than this."


@with_groups
def audit(
    folder: Annotated[Path, typer.Argument(help="A flat folder, a folder with a folder a class, or a CSV of labels.")],
    *,
    out: Annotated[Path, typer.Option(help="The folder for the report, the tables and the attacked images.")],
    models: ManyModelOptions,
    csv: Annotated[Path | None, typer.Option(help="A table of labels; by default FOLDER/labels.csv, if any.")] = None,
    optimizer: Annotated[list[str] | None, typer.Option(help="As for attack. Repeatable.")] = None,
    pixels: Annotated[list[str] | None, typer.Option(metavar="N|auto", help=PIXELS_HELP)] = None,
    size: Annotated[list[int] | None, typer.Option(help=SIZE_HELP)] = None,
    budget: Annotated[int | None, typer.Option(help="The most tries: 500, or with auto as the model needs.")] = None,
    seed: Annotated[list[int], typer.Option(help="Repeatable.")] = [0],
    target: inputs.TargetOption = None,
    robust: Annotated[bool, typer.Option("--robust", help=ROBUST_HELP)] = False,
    upload_sample: Annotated[int, typer.Option(metavar="N", help=SAMPLE_HELP)] = 10,
    defence: inputs.DefenceOptions,
    fail_above: Annotated[
        str | None, typer.Option(metavar="RATE", help="Exit with code 3 if more than this is fooled: 0.2 or 20%.")
    ] = None,
    min_accuracy: Annotated[
        str | None, typer.Option(metavar="RATE", help="Exit with code 3 if the clean accuracy is below this.")
    ] = None,
    judge: Annotated[Literal["all", "last"], typer.Option(help="The models that those two limits apply to.")] = "all",
    max_calls: Annotated[int | None, typer.Option(metavar="N", help=CALLS_HELP)] = None,
    workers: inputs.WorkersOption = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    device: inputs.DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Attack every image of a folder and write a report. After a kill, the same command resumes."""
    limits = {
        "fail_above": None if fail_above is None else inputs.share("--fail-above", fail_above),
        "min_accuracy": None if min_accuracy is None else inputs.share("--min-accuracy", min_accuracy),
    }
    settings = [_pixels(each) for each in pixels or ["auto" if fail_above is None else "1"]]
    gated = fail_above is not None or min_accuracy is not None
    if judge == "last" and not gated:
        raise OnepixError("--judge chooses the models for a limit; add --fail-above or --min-accuracy.")
    opened = models.open()
    from onepix_core.reporting.audit.running import audit as run

    stages: list[str] = []
    with titled_progress_bar("Timing a few tries") as advance:
        done = run(
            opened,
            folder,
            out=out,
            csv=csv,
            optimizer=optimizer or None,
            pixels=settings,
            size=size or None,
            budget=budget,
            seed=seed,
            target=target,
            robust=robust,
            upload_sample=upload_sample,
            **defence.settings,
            max_calls=max_calls,
            workers=workers,
            scheduler=scheduler,
            device=device,
            command=shlex.join(["onepix", *sys.argv[1:]]),
            on_notice=lambda sentence: typer.echo(sentence, err=True),
            on_stage=stages.append,
            on_clean=lambda study: typer.echo(_before_the_attacks(study), err=as_json),
            on_progress=lambda *steps: advance(stages[-1], *steps),
        )
    _print_findings(done, as_json)
    if fail_above is not None and not pixels:
        typer.echo(f"Without --pixels, --fail-above judges {done.findings[0].threat}.", err=as_json)
    typer.echo(f"Report: {done.report}", err=as_json)
    if gated:
        _gate(done, judge == "last", limits, as_json)


def _print_findings(done: "Audit", as_json: bool) -> None:
    sampled = [] if done.study.plan.robust else done.uploads
    uploads = {each.model: each.record() for each in sampled}
    for finding in done.findings:
        more = {"upload_sample": uploads.get(finding.model), "calls": done.calls}
        record = finding.record() | more | {"left_out": len(done.study.header.skipped), "report": str(done.report)}
        emit(as_json, record, f"{finding.sentence} {finding.effort}")
    for finding in [] if as_json else sampled:
        typer.echo(f"In the sample: {finding.sentence} {finding.effort}")


def _gate(done: "Audit", last_alone: bool, limits: dict[str, float | None], as_json: bool) -> None:
    from onepix_core.reporting.audit.gate import failures, judged_models, what_is_judged

    models = judged_models(done.study)[-1 if last_alone else 0 :]
    typer.echo(what_is_judged(done.findings, models), err=as_json)
    if reasons := [f"Failed: {reason}" for reason in failures(done.study, done.findings, models, **limits)]:
        typer.echo("\n".join(reasons), err=True)
        raise typer.Exit(GATE_FAILED)
    typer.echo("Passed.", err=as_json)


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
