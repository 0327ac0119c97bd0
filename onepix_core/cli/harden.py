"""`onepix harden`."""

from pathlib import Path
from typing import Annotated

import typer

from onepix_core.cli import inputs
from onepix_core.cli.audit import GATE_FAILED
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit, titled_progress_bar
from onepix_core.cli.own_model import ModelOptions
from onepix_core.hardening.defaults import DEFAULT_MAX_LOSS, DEFAULT_MINUTES


@with_groups
def harden(
    folder: Annotated[
        Path, typer.Argument(help="Your images, as for audit. Without labels, the model's answers count.")
    ],
    *,
    out: Annotated[Path, typer.Option(help="The folder for the new weights and the report.")],
    model: ModelOptions,
    csv: Annotated[Path | None, typer.Option(help="A table of labels; by default FOLDER/labels.csv, if any.")] = None,
    minutes: Annotated[float, typer.Option(help="About how long it may all take.")] = DEFAULT_MINUTES,
    steps: Annotated[int | None, typer.Option(help="Train for this many steps, whatever the time.")] = None,
    attacked: Annotated[int | None, typer.Option(help="Held-out images to attack; by default as time allows.")] = None,
    max_loss: Annotated[
        float, typer.Option(metavar="POINTS", help="Exit with code 3 if it loses more accuracy than this.")
    ] = DEFAULT_MAX_LOSS,
    certify: Annotated[bool, typer.Option("--certify", help="Train under the masks, for `onepix certify`.")] = False,
    seed: int = 0,
    workers: inputs.WorkersOption = None,
    device: inputs.DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Fine-tune a model so that it takes more pixels to fool. After a kill, the same command resumes."""
    classifier = model.open()
    from onepix_core.reporting.hardening.running import harden as run

    with titled_progress_bar() as advance:
        done = run(
            classifier,
            folder,
            out=out,
            csv=csv,
            minutes=minutes,
            steps=steps,
            attacked=attacked,
            max_loss=max_loss,
            certify=certify,
            seed=seed,
            device=device,
            workers=workers,
            on_estimate=lambda words: typer.echo(words, err=True),
            on_progress=advance,
        )
    findings = done.findings
    record = findings.figures | {"passed": done.passed, "weights": str(done.weights), "report": str(done.report)}
    rows = (f"  {name}: {before} → {after}" for name, before, after in findings.table)
    emit(as_json, record, "\n".join([findings.headline, *rows, done.how_to_use, f"Report: {done.report}"]))
    if not done.passed:
        raise typer.Exit(GATE_FAILED)
