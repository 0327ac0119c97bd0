"""`onepix map`."""

import signal
from pathlib import Path
from threading import Event
from typing import Annotated

import typer

from onepix_core.cli.inputs import (
    FIGURE_SUFFIXES,
    DeviceOption,
    LabelOption,
    SizeOption,
    TargetOption,
    prepare_output,
    write_figure,
)
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit, progress_bar
from onepix_core.cli.own_model import ModelOptions


@with_groups
def vulnerability_map_command(
    image: Annotated[Path, typer.Argument(help="The picture to map.")],
    *,
    model: ModelOptions,
    size: SizeOption = 1,
    label: LabelOption = None,
    target: TargetOption = None,
    time_limit: Annotated[float | None, typer.Option(help="Seconds to search for, from coarse to fine.")] = None,
    device: DeviceOption = "auto",
    out: Annotated[Path | None, typer.Option(help="Write the map as a PNG, SVG or PDF figure.")] = None,
    data: Annotated[Path | None, typer.Option(help="Write every position's result as JSON.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Try one edit at every position, in eight colours. Ctrl-C stops, and keeps what has been tried."""
    from onepix_core.files import write_whole
    from onepix_core.images.reading import load_image

    picture = load_image(image)
    prepare_output(out, FIGURE_SUFFIXES, image)
    prepare_output(data, (".json",), image)
    classifier, stop = model.open(), Event()
    from onepix_core.explain.vulnerability import vulnerability_map
    from onepix_core.reporting.explanations import map_note, map_summary

    interrupt = signal.signal(signal.SIGINT, lambda *_: stop.set())
    try:
        with progress_bar("Trying every position") as advance:
            found = vulnerability_map(
                classifier,
                picture,
                size=size,
                label=label,
                target=target,
                time_limit=time_limit,
                device=device,
                stop=stop,
                on_progress=advance,
            )
    finally:
        signal.signal(signal.SIGINT, interrupt)
    if data:
        write_whole(data, found.to_json())
    if out:
        from onepix_core.reporting.figures import map_figure

        write_figure(out, map_figure(found))
    lines = [f"  {positions:,} to {found.labels[index]}" for index, positions in found.flips_by_class()]
    emit(as_json, {"image": str(image), **found.record()}, "\n".join([map_summary(found), *lines, map_note(found)]))
