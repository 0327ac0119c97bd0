"""`onepix colour train`, `evaluate`, `predict`, `label` and `study`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onepix_core.cli.inputs import DeviceOption, prepare_output
from onepix_core.cli.output import JsonOption, emit, progress_bar, titled_progress_bar
from onepix_core.cli.pictures import answer_each
from onepix_core.errors import OnepixError

if TYPE_CHECKING:
    from onepix_core.arrays import Pixels
    from onepix_core.colour.cars import Cars

Data = Annotated[Path, typer.Argument(help="An annotation file, or a folder with a folder for each colour name.")]
Model = Annotated[Path | None, typer.Option(help="A folder from `onepix colour train`; by default the bundled model.")]
Epochs = Annotated[int | None, typer.Option(min=1, help="Passes over the cars.")]
colour = typer.Typer(rich_markup_mode=None, no_args_is_help=True, help="Recognise a car's paint colour.")


@colour.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    scheme: Annotated[str | None, typer.Option(help="rgb8, lab81, or lab810, the default.")] = None,
    output: Annotated[str | None, typer.Option(help="softmax, or sigmoid, the default.")] = None,
    weights: Annotated[str | None, typer.Option(help="The loss weights: a to f, or ones, the default.")] = None,
    soft: Annotated[
        float | None, typer.Option(help="The soft labels' width; by default 14, or 0 with softmax or --as-study.")
    ] = None,
    as_study: Annotated[bool, typer.Option("--as-study", help="Leave out onepix's additions to the study.")] = False,
    input_size: Annotated[int | None, typer.Option(help="From 16 to 64.")] = None,
    epochs: Epochs = None,
    seed: int = 0,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Train a recogniser, by default as the bundled one was. After a kill, the same command resumes."""
    from onepix_core.colour.card import Experiment
    from onepix_core.colour.training import train as run

    soft = 0 if soft is None and (as_study or output == "softmax") else soft
    given = {"scheme": scheme, "output": output, "weights": weights, "soft": soft, "input_size": input_size}
    settings: dict[str, Any] = given | {"as_study": as_study, "epochs": epochs, "seed": seed}
    experiment = Experiment(**{name: value for name, value in settings.items() if value is not None})
    cars = _load(data)
    with progress_bar("Training") as advance:
        card = run(cars, experiment, out, device=device, on_progress=advance).card
    text = f"Trained on {len(cars.train):,} cars. Use it with --model {out}"
    emit(as_json, {"out": str(out), **card.model_dump(exclude={"class_counts"})}, text)


@colour.command()
def evaluate(
    data: Data,
    model: Model = None,
    out: Annotated[Path | None, typer.Option(help="Write the tables and charts as one HTML file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a recogniser on the validation cars, beside the baselines."""
    from onepix_core.colour import evaluation
    from onepix_core.colour.recogniser import Recogniser
    from onepix_core.files import write_whole
    from onepix_core.reporting.colour import report, summary

    prepare_output(out, (".html",), data)
    found = evaluation.evaluate(Recogniser.load(model), _load(data))
    if out:
        write_whole(out, report.report_html(found))
    emit(as_json, found.model_dump(), "\n".join(summary.sentences(found)))


@colour.command()
def predict(
    images: Annotated[list[Path], typer.Argument(help="One or more pictures.")],
    box: Annotated[
        str | None, typer.Option(help="The car, as LEFT,TOP,RIGHT,BOTTOM; by default the whole picture.")
    ] = None,
    model: Model = None,
    as_json: JsonOption = False,
) -> None:
    """Name each car's colour, a line a picture. One that cannot be read is reported, and the rest go on."""
    from onepix_core.colour.cars import squashed
    from onepix_core.colour.recogniser import Recogniser
    from onepix_core.reporting.colour.summary import reading_in_words

    corners = _corners(box) if box else None
    for image, reading in answer_each(images, lambda path: squashed(_car(path, corners)), Recogniser.load(model).read):
        if not isinstance(reading, OnepixError):
            record = reading.record()
            swatches = ", ".join(f"{each['hex']} {each['score']:.2f}" for each in record["colours"])
            emit(as_json, {"image": str(image), **record}, f"{image}: {reading_in_words(reading)} ({swatches})")
        elif as_json:  # so that lines and pictures stay in step
            emit(True, {"image": str(image), "error": str(reading)}, "")


@colour.command()
def label(
    folder: Annotated[Path, typer.Argument(help="A folder for each colour name, of pictures cut to the car.")],
    out: Annotated[Path, typer.Option(help="The annotation file to write.")],
    sheet: Annotated[Path | None, typer.Option(help="Also draw a contact sheet, as a PNG.")] = None,
) -> None:
    """Derive a colour box for each car, and write them as an annotation file that you can correct."""
    import numpy as np

    from onepix_core.colour.annotations import Annotations
    from onepix_core.files import write_whole
    from onepix_core.images.encoding import png_bytes
    from onepix_core.reporting.colour.contact_sheet import contact_sheet

    if out.exists():
        raise OnepixError(f"'{out}' exists, and may hold corrections; choose another --out.")
    prepare_output(out, (".json",), folder)
    prepare_output(sheet, (".png",), folder)
    with progress_bar("Placing the boxes") as advance:
        labels = Annotations.derive(folder, advance)
    if sheet:
        write_whole(sheet, png_bytes(np.asarray(contact_sheet(labels, folder))))
    way = Path(os.path.relpath(folder.resolve(), out.resolve().parent))
    cars = [car.model_copy(update={"image": (way / car.image).as_posix()}) for car in labels.cars]
    write_whole(out, labels.model_copy(update={"cars": cars}).model_dump_json(exclude_none=True, indent=1))
    typer.echo(f"Derived a colour box for {sum(bool(car.colour_boxes) for car in cars):,} of {len(cars):,} cars.")


@colour.command()
def study(
    data: Data,
    out: Annotated[Path, typer.Option(help="The folder for the models and the results.")],
    epochs: Epochs = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Train and evaluate every row of the study's tables. After a kill, the same command resumes."""
    from onepix_core.colour.study import run_experiments
    from onepix_core.reporting.colour.summary import against_the_study

    cars = _load(data)
    with titled_progress_bar() as advance:
        results = run_experiments(cars, out, epochs=epochs, device=device, on_progress=advance)
    headings, rows = against_the_study(results)
    for row in rows if as_json else (headings, *rows):
        text = f"{row[0]:<32}" + "".join(f"{cell:<19}" for cell in row[1:])
        emit(as_json, dict(zip(headings, row, strict=True)), text.rstrip())


def _load(data: Path) -> "Cars":
    from onepix_core.colour.cars import Cars

    with progress_bar("Reading the cars") as advance:
        return Cars.load(data, advance)


def _corners(text: str) -> tuple[int, int, int, int]:
    try:
        left, top, right, bottom = map(int, re.split(r"[\s,]+", text.strip("()[] ")))
    except ValueError:
        raise OnepixError(f"--box takes four whole numbers, LEFT,TOP,RIGHT,BOTTOM, not '{text}'.") from None
    return left, top, right, bottom


def _car(path: Path, box: tuple[int, int, int, int] | None) -> "Pixels":
    from onepix_core.colour.patches import cut, inside
    from onepix_core.images.reading import load_image

    image = load_image(path)
    height, width = image.shape[:2]
    if box and not inside(box, (0, 0, width, height)):
        raise OnepixError(
            f"The box {list(box)} (left, top, right, bottom) is empty or outside '{path}', {width}×{height}."
        )
    return cut(image, box) if box else image
