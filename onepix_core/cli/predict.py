"""`onepix predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onepix_core.cli import inputs
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit, progress_bar
from onepix_core.cli.own_model import ModelOptions
from onepix_core.cli.pictures import answer_each
from onepix_core.errors import OnepixError

if TYPE_CHECKING:
    from onepix_core.arrays import Pixels
    from onepix_core.models.answers import Answers
    from onepix_core.models.classifier import Classifier


@with_groups
def predict(
    images: Annotated[list[Path], typer.Argument(help="One or more pictures.")],
    *,
    model: ModelOptions,
    top: Annotated[int, typer.Option(min=1, help="How many classes to show.")] = 3,
    defence: inputs.DefenceOptions,
    as_json: JsonOption = False,
) -> None:
    """Say what the model sees in each picture. One that cannot be read is reported, and the rest go on."""
    from onepix_core.images.reading import load_image

    classifier, lines = defence.put_round(model.open()), []
    answers = answer_each(
        images,
        lambda path: classifier.resize(load_image(path)),
        lambda pictures: zip(pictures, classifier.classify(pictures), strict=True),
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
    model: "Classifier", image: Path, picture: "Pixels", answer: "Answers", top: int
) -> tuple[dict[str, Any], str]:
    from onepix_core.defences.defended import suspects
    from onepix_core.reporting.defences import pointing
    from onepix_core.reporting.wording import percent

    shares, found = answer.confidences, suspects(model, picture)
    ranked = (-shares).argsort(kind="stable")[: 0 if answer.rejected else top]
    best = [index for rank, index in enumerate(ranked) if not rank or answer.has_score(index)]
    known = {index: float(shares[index]) for index in best if answer.has_score(index)}
    classes = [{"label": model.labels[index], "confidence": known.get(index)} for index in best]
    first = classes[0] if classes else {"label": answer.label(model.labels), "confidence": None}
    record = {"image": str(image), "model": model.name, **first, "top": classes}
    named = (model.labels[index] + (f" {percent(known[index])}" if known else "") for index in best)
    text = ", ".join(named) or "flagged."
    return record | ({"suspects": found} if model.spec.defence else {}), f"{image}: {text} {pointing(found)}".rstrip()
