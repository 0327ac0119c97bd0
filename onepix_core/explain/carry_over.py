"""Does an attack still work on another model, or after everyday handling of the picture?"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from onepix_core.arrays import Pixels
from onepix_core.models.classifier import Classifier
from onepix_core.search.goal import Outcome
from onepix_core.search.result import Result
from onepix_core.wording import percent


@dataclass(frozen=True)
class Trial:
    title: str
    image: Pixels
    outcome: Outcome
    """ "already-wrong" if the clean image fails the same test, which then says nothing about the attack."""
    clean_answer: str
    attacked_answer: str


def _jpeg(image: Pixels, quality: int) -> Pixels:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=quality)
    return np.array(Image.open(file))


def _shift(image: Pixels, down: int, right: int) -> Pixels:
    return np.pad(image, ((down, 0), (right, 0), (0, 0)), mode="edge")[: image.shape[0], : image.shape[1]]


def _resize(image: Pixels, share: float) -> Pixels:
    picture = Image.fromarray(image)
    smaller = picture.resize((max(1, round(picture.width * share)), max(1, round(picture.height * share))))
    return np.array(smaller.resize(picture.size))


HANDLINGS: dict[str, Callable[[Pixels], Pixels]] = {
    "Saved as JPEG, quality 95": partial(_jpeg, quality=95),
    "Saved as JPEG, quality 75": partial(_jpeg, quality=75),
    "Shifted one pixel right": partial(_shift, down=0, right=1),
    "Shifted one pixel down": partial(_shift, down=1, right=0),
    "Resized to 90% and back": partial(_resize, share=0.9),
    "Resized to 50% and back": partial(_resize, share=0.5),
}


def after_handling(model: Classifier, result: Result) -> list[Trial]:
    return [after_one_handling(model, result, title) for title in HANDLINGS]


def after_one_handling(model: Classifier, result: Result, title: str) -> Trial:
    return _trial(title, model, result, HANDLINGS[title])


def on_another_model(model: Classifier, result: Result, title: str) -> Trial:
    """`model` must have the run's input size and its classes in the same order."""
    return _trial(title, model, result, lambda image: image)


def _trial(title: str, model: Classifier, result: Result, handle: Callable[[Pixels], Pixels]) -> Trial:
    images = [handle(result.original), handle(result.image)]
    clean, attacked = shares = model.predict(images)
    answers = (f"{model.labels[row.argmax()]} {percent(row.max())}" for row in shares)
    if clean.argmax() != result.goal.true_class:
        return Trial(title, images[1], "already-wrong", *answers)
    return Trial(title, images[1], result.goal.outcome(attacked), *answers)
