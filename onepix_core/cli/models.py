"""`onepix models`."""

from dataclasses import asdict
from typing import Annotated

import typer

from onepix_core.cli.inputs import open_model
from onepix_core.cli.output import JsonOption, emit
from onepix_core.errors import OnepixError, unknown
from onepix_core.models.registry import MODELS, ModelRecord, built_in_name

LISTED = MODELS | {"car-colour": ModelRecord("Car colour", "bundled", "car-colour")}
"""That one has a page of its own, so the other pages do not offer it."""


def models(
    names: Annotated[list[str] | None, typer.Argument(help="Only these models.")] = None,
    download: Annotated[
        bool, typer.Option("--download", help="Fetch them now, so that a lesson needs no network.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List the built-in models. Any pretrained ImageNet model of timm works too, as timm:NAME."""
    chosen = [built_in_name(name) or name for name in names or LISTED]
    if strangers := [name for name in chosen if name not in LISTED]:
        raise unknown("built-in model", strangers[0], LISTED)
    failed = []
    for name in chosen:
        record, data = LISTED[name], MODELS[name].data if name in MODELS else "Cars"
        origin = f"{record.download_mb} MB on first use" if record.download_mb else "bundled"
        if download and record.download_mb:
            try:
                open_model(name)
                origin = "downloaded"
            except OnepixError:
                failed.append(name)
                origin = "could not be downloaded"
        ready = {"ready": name not in failed} if download else {}
        text = f"{name:<23}{record.title:<28}{data:<10}{origin}"
        emit(as_json, {"name": name, "data": data, **asdict(record), **ready}, text)
    if failed:
        raise OnepixError(f"Not downloaded: {', '.join(failed)}. Check the connection and repeat; the rest are kept.")
