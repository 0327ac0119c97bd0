"""`onepix app`."""

import runpy
import sys
from typing import Annotated

import typer

from onepix_core.paths import APP_ROOT


def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on; by default this computer only.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
) -> None:
    """Open the app."""
    options = [f"--server.address={host}", f"--server.headless={not browser}"]
    if port:
        options.append(f"--server.port={port}")
    sys.argv = ["streamlit", "run", str(APP_ROOT / "streamlit_app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__", alter_sys=True)
