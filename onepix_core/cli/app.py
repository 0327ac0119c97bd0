"""`onepix app`."""

import runpy
import sys
from typing import Annotated

import typer

from onepix_core.cli import inputs, own_model
from onepix_core.errors import OnepixError
from onepix_core.models.registry import OFFERED
from onepix_core.paths import APP_ROOT


def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on; by default this computer only.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    model: Annotated[str | None, typer.Option(help=f"Open the app on this model. {own_model.MODEL_HELP}")] = None,
    weights: own_model.Weights = None,
    labels: own_model.Labels = None,
    input_size: own_model.InputSize = None,
    mean: own_model.Mean = None,
    std: own_model.Std = None,
    outputs: own_model.Outputs = None,
    crop: own_model.Crop = None,
    squash: own_model.Squash = False,
    interpolation: own_model.Interpolation = None,
) -> None:
    """Open the app."""
    stated = own_model.stated(
        input_size,
        mean,
        std,
        squash,
        weights=weights,
        labels=labels,
        outputs=outputs,
        crop=crop,
        interpolation=interpolation,
    )
    if model:
        classifier = inputs.open_model(model, **stated)
        OFFERED[classifier.name] = classifier
    elif any(value is not None for value in stated.values()):
        raise OnepixError("These options describe your own model; name it with --model.")
    options = [f"--server.address={host}", f"--server.headless={not browser}"]
    if port:
        options.append(f"--server.port={port}")
    sys.argv = ["streamlit", "run", str(APP_ROOT / "streamlit_app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__", alter_sys=True)
