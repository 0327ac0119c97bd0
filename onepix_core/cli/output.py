"""What the commands print: results on standard output, progress on standard error."""

import json
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from onepix_core.arrays import Progress, TitledProgress

LINE_SECONDS = 15
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def emit(as_json: bool, record: dict[str, Any], text: str) -> None:
    typer.echo(json.dumps(record, allow_nan=False) if as_json else text)


@contextmanager
def progress_bar(title: str) -> Iterator["Progress"]:
    with titled_progress_bar(title) as advance:
        yield partial(advance, title)


@contextmanager
def titled_progress_bar(title: str = "") -> Iterator["TitledProgress"]:
    """On a terminal, a bar that leaves no trace. In a log, a line now and then."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Bar(console=console, transient=True, disable=hidden, redirect_stdout=False, speed_estimate_period=600) as bar:
        task = bar.add_task(title, total=None)
        last_line = time.monotonic()

        def advance(title: str, done: int, total: int) -> None:
            nonlocal last_line
            if done < bar.tasks[0].completed:  # a new stage has a pace of its own
                bar.reset(task)
            bar.update(task, description=escape(title), completed=done, total=total)
            if hidden and time.monotonic() - last_line >= LINE_SECONDS:
                last_line = time.monotonic()
                left = bar.tasks[0].time_remaining
                rest = f", about {math.ceil(left / 60):,} min left" if left else ""
                typer.echo(f"{title}: {done:,} of {total:,}{rest}", err=True)

        yield advance
