"""`onepix app`."""

import os
import runpy
import socket
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from onepix_core.cli import inputs, own_model
from onepix_core.cli.option_groups import with_groups
from onepix_core.errors import OnepixError
from onepix_core.models.registry import OFFERED
from onepix_core.models.variants import VARIANTS
from onepix_core.paths import APP_ROOT
from onepix_core.ui.hosting import CAPS, HOST, KEEP_SECONDS, LOOPBACK


@with_groups
def app(
    *,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 serves a class.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    shared: Annotated[bool, typer.Option("--shared", help="Treat everyone as a visitor, as behind a proxy.")] = False,
    model: Annotated[
        list[str] | None, typer.Option(help=f"Offer this model. {own_model.MODEL_HELP} Repeatable.")
    ] = None,
    lab: Annotated[Path | None, typer.Option(help="Show this folder of `onepix lab`, and offer its models.")] = None,
    device: inputs.DeviceOption = "auto",
    own: own_model.OwnModel,
) -> None:
    """Open the app."""
    if not model and own != own_model.OwnModel():
        raise OnepixError("These options describe your own model; name it with --model.")
    for cap in CAPS:
        cap()
    if device not in ("auto", "cpu"):  # these two need no check, so the first page does not wait for PyTorch
        from onepix_core.scoring.devices import choose_device

        choose_device(device)
    os.environ["ONEPIX_DEVICE"] = device
    for name in model or []:
        _offer(name, **own.stated)
    if lab:
        _offer_lab(lab)
    HOST.private = host in LOOPBACK and not shared
    options = [f"--server.address={host}", f"--server.headless={not browser}"]
    options.append(f"--server.disconnectedSessionTTL={2 * KEEP_SECONDS()}")
    if port:
        options.append(f"--server.port={port}")
    if host in ("0.0.0.0", "::"):
        first, *others = _network_addresses() or ["localhost"]
        HOST.address = first
        options.append(f"--browser.serverAddress={first}")  # or Streamlit asks an outside service for one
        typer.echo("Share the URL below. Anyone who can reach it can use the app; there is no login.")
        if others:
            typer.echo(f"If it cannot be reached, try this computer's other addresses: {', '.join(others)}.")
    sys.argv = ["streamlit", "run", str(APP_ROOT / "streamlit_app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__", alter_sys=True)


def _offer(name: str, **stated: Any) -> str:
    classifier = inputs.open_model(name, **stated)
    if classifier.name in OFFERED:
        raise OnepixError(f"Two of the models are called {classifier.name}; give each its own name.")
    OFFERED[classifier.name] = classifier
    return classifier.name


def _offer_lab(folder: Path) -> None:
    from onepix_core.studies.lab.results import Lab, model_folder

    lab = Lab.read(folder)
    HOST.lab = lab.model_dump_json().encode()
    trained = [entry.name for entry in lab.entries if entry.seed == 0 and entry.studies]
    names = {name: _offer(str(model_folder(folder, name, 0))) for name in trained}
    families = {name: VARIANTS[name].family for name in names}
    HOST.plain_of = {names[name]: names[plain] for name, plain in families.items() if name != plain and plain in names}


def _network_addresses() -> list[str]:
    """Those of the busiest connection first, which is seldom a container's bridge."""
    import psutil

    traffic, states = psutil.net_io_counters(pernic=True), psutil.net_if_stats()
    found = [
        (traffic[name].bytes_recv if name in traffic else 0, address.address)
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if address.family == socket.AF_INET and name in states and states[name].isup
    ]
    return [address for _, address in sorted(found, reverse=True) if not address.startswith(("127.", "169.254."))]
