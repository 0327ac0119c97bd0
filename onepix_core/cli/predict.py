"""`onepix predict`."""

from pathlib import Path
from typing import Annotated

import typer

from onepix_core.cli import inputs
from onepix_core.cli.output import JsonOption, emit, progress_bar
from onepix_core.errors import OnepixError
from onepix_core.models.registry import DEFAULT_MODEL


def predict(
    images: Annotated[list[Path], typer.Argument(help="One or more pictures.")],
    model: inputs.ModelOption = DEFAULT_MODEL,
    top: Annotated[int, typer.Option(min=1, help="How many classes to show.")] = 3,
    defence: inputs.DefenceOption = None,
    clean: inputs.CleanOption = None,
    false_alarms: inputs.FalseAlarmsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what the model sees in each picture. One that cannot be read is reported, and the rest go on."""
    from onepix_core.defences.defend import pointing, suspects
    from onepix_core.images.reading import load_image
    from onepix_core.wording import percent

    classifier = inputs.with_defence(inputs.open_model(model), defence, clean, false_alarms)
    answers, failures = [], []
    with progress_bar("Predicting") as advance:
        for done, image in enumerate(images):
            advance(done, len(images))
            try:
                picture = classifier.fit(load_image(image))
                shares = classifier.predict([picture])[0]
            except OnepixError as error:
                failures.append(str(error))
                continue
            best = [
                (classifier.labels[index], float(shares[index])) for index in (-shares).argsort(kind="stable")[:top]
            ]
            classes = [{"label": label, "confidence": share} for label, share in best]
            record = {"image": str(image), "model": classifier.name, **classes[0], "top": classes}
            found = suspects(classifier, picture)
            record |= {"suspects": found} if classifier.guard else {}
            text = ", ".join(f"{label} {percent(share)}" for label, share in best)
            answers.append((record, f"{image}: {text} {pointing(found)}".rstrip()))
    for answer in answers:
        emit(as_json, *answer)
    if failures:
        raise OnepixError("\nError: ".join(failures))
