"""`onepix app`."""

import os
import runpy
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onepix_core.cli import inputs
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.own_model import ManyModelOptions
from onepix_core.errors import OnepixError
from onepix_core.models.registry import OFFERED
from onepix_core.models.variants import VARIANTS
from onepix_core.paths import APP_ROOT
from onepix_core.ui.hosting import CAPS, HOST, KEEP_SECONDS, LOOPBACK

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier


@with_groups
def app(
    *,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 serves a class.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    shared: Annotated[bool, typer.Option("--shared", help="Treat everyone as a visitor, as behind a proxy.")] = False,
    models: ManyModelOptions,
    lab: Annotated[Path | None, typer.Option(help="Show this folder of `onepix lab`, and offer its models.")] = None,
    device: inputs.DeviceOption = "auto",
) -> None:
    """Open the app. It offers each --model beside the built-in ones."""
    for cap in CAPS:
        cap()
    if device not in ("auto", "cpu"):  # these two need no check, so the first page does not wait for PyTorch
        from onepix_core.scoring.devices import choose_device

        choose_device(device)
    os.environ["ONEPIX_DEVICE"] = device
    for model in models.open() if models != ManyModelOptions() else []:
        _offer(model)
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


def _offer(classifier: "Classifier") -> str:
    if classifier.name in OFFERED:
        raise OnepixError(f"Two of the models are called {classifier.name}; give each its own name.")
    OFFERED[classifier.name] = classifier
    return classifier.name


def _offer_lab(folder: Path) -> None:
    from onepix_core.studies.lab.results import Lab, model_folder

    lab = Lab.read(folder)
    HOST.lab = lab.model_dump_json().encode()
    trained = [entry.name for entry in lab.entries if entry.seed == 0 and entry.studies]
    names = {name: _offer(inputs.open_model(str(model_folder(folder, name, 0)))) for name in trained}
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
