"""`onepix predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onepix_core.cli import inputs
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit, progress_bar
from onepix_core.cli.pictures import answer_each
from onepix_core.errors import OnepixError
from onepix_core.models.registry import DEFAULT_MODEL
from onepix_core.wording import percent

if TYPE_CHECKING:
    from onepix_core.arrays import Floats, Pixels
    from onepix_core.models.classifier import Classifier


@with_groups
def predict(
    images: Annotated[list[Path], typer.Argument(help="One or more pictures.")],
    *,
    model: inputs.ModelOption = DEFAULT_MODEL,
    top: Annotated[int, typer.Option(min=1, help="How many classes to show.")] = 3,
    defence: inputs.DefenceOptions,
    as_json: JsonOption = False,
) -> None:
    """Say what the model sees in each picture. One that cannot be read is reported, and the rest go on."""
    from onepix_core.images.reading import load_image

    classifier, lines = defence.put_round(inputs.open_model(model)), []
    answers = answer_each(
        images,
        lambda path: classifier.fit(load_image(path)),
        lambda pictures: zip(pictures, classifier.predict(pictures), strict=True),
    )
    try:
        with progress_bar("Predicting") as advance:
            for done, (image, answer) in enumerate(answers):
                advance(done, len(images))
                if not isinstance(answer, OnepixError):
                    lines.append(_line(classifier, image, *answer, top))
    finally:  # once the bar is gone
        for line in lines:
            emit(as_json, *line)


def _line(
    model: "Classifier", image: Path, picture: "Pixels", shares: "Floats", top: int
) -> tuple[dict[str, Any], str]:
    from onepix_core.defences.defend import pointing, suspects

    best = [(model.labels[index], float(shares[index])) for index in (-shares).argsort(kind="stable")[:top]]
    classes, found = [{"label": label, "confidence": share} for label, share in best], suspects(model, picture)
    record = {"image": str(image), "model": model.name, **classes[0], "top": classes}
    text = ", ".join(f"{label} {percent(share)}" for label, share in best)
    return record | ({"suspects": found} if model.guard else {}), f"{image}: {text} {pointing(found)}".rstrip()
