"""`onepix predict`."""

from pathlib import Path
from typing import Annotated

import typer

from onepix_core.cli.inputs import ModelOption, open_model
from onepix_core.cli.output import JsonOption, emit, progress_bar
from onepix_core.errors import OnepixError
from onepix_core.models.registry import DEFAULT_MODEL


def predict(
    images: Annotated[list[Path], typer.Argument(help="One or more pictures.")],
    model: ModelOption = DEFAULT_MODEL,
    top: Annotated[int, typer.Option(min=1, help="How many classes to show.")] = 3,
    as_json: JsonOption = False,
) -> None:
    """Say what the model sees in each picture. One that cannot be read is reported, and the rest go on."""
    from onepix_core.images.reading import load_image
    from onepix_core.search.verdict import percent

    classifier = open_model(model)
    answers, failures = [], []
    with progress_bar("Predicting") as advance:
        for done, image in enumerate(images):
            advance(done, len(images))
            try:
                shares = classifier.predict([load_image(image)])[0]
            except OnepixError as error:
                failures.append(str(error))
                continue
            order = (-shares).argsort(kind="stable")[:top]
            answers.append((image, [(classifier.labels[index], float(shares[index])) for index in order]))
    for image, best in answers:
        classes = [{"label": label, "confidence": share} for label, share in best]
        text = ", ".join(f"{label} {percent(share)}" for label, share in best)
        emit(
            as_json,
            {"image": str(image), "model": classifier.name, **classes[0], "top": classes},
            f"{image}: {text}",
        )
    if failures:
        raise OnepixError("\nError: ".join(failures))
