"""The command's entry point."""

import atexit
import gc
import io
import sys

import typer

from onepix_core.cli.app import app
from onepix_core.cli.attack import attack
from onepix_core.cli.audit import audit
from onepix_core.cli.certify import certify
from onepix_core.cli.colour import colour
from onepix_core.cli.explain import explain
from onepix_core.cli.harden import harden
from onepix_core.cli.lab import lab
from onepix_core.cli.map import vulnerability_map_command
from onepix_core.cli.models import models
from onepix_core.cli.predict import predict
from onepix_core.cli.repeats import refuse_repeats
from onepix_core.cli.train import train
from onepix_core.errors import OnepixError

commands = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (app, attack, predict, explain, audit, certify, models, train, harden):
    commands.command()(command)
commands.command("map")(vulnerability_map_command)
commands.add_typer(lab, name="lab")
commands.add_typer(colour, name="colour")
refuse_repeats(commands)


@commands.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    """Find the few pixels that fool an image classifier. With no command, open the app."""
    if context.invoked_subcommand is None:
        app()
    elif context.invoked_subcommand != "app":  # a server has to free what its visitors leave behind
        gc.set_threshold(50_000)  # PyTorch and timm import a fifth quicker


def main() -> None:
    atexit.register(gc.freeze)  # or Python looks through all of PyTorch once more, for a third of a second
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a class's name may have letters that the console lacks
    try:
        commands(prog_name="onepix")
    except OnepixError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror or error}" + (f": '{error.filename}'." if error.filename else "."))
