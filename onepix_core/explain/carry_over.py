"""Does an attack still work on another model, or after everyday handling of the picture?"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from onepix_core.arrays import Pixels, Progress
from onepix_core.attacks.attack import attack, choose_goal
from onepix_core.attacks.defaults import settings_for
from onepix_core.attacks.result import Result
from onepix_core.attacks.survival import survival
from onepix_core.attacks.upload import HandledCopy
from onepix_core.models.answers import Answers
from onepix_core.models.classifier import Classifier
from onepix_core.search.goal import Goal, Outcome


@dataclass(frozen=True)
class Transfer:
    """The attacked image in a new setting."""

    image: Pixels
    outcome: Outcome
    """Is "already-wrong" if the clean image fails the same test, which then says nothing about the attack."""
    clean: Answers
    attacked: Answers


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
    "jpeg-95": partial(_jpeg, quality=95),
    "jpeg-75": partial(_jpeg, quality=75),
    "shift-right": partial(_shift, down=0, right=1),
    "shift-down": partial(_shift, down=1, right=0),
    "resize-90": partial(_resize, share=0.9),
    "resize-50": partial(_resize, share=0.5),
}


def transfer(model: Classifier, result: Result, handling: str | None = None) -> Transfer:
    """Show the run's images to its own `model` after one of HANDLINGS, or as they are to another.

    That one must have the run's input size and classes. With no label, its own clean answer is its truth.
    """
    images = [HANDLINGS[handling](image) if handling else image for image in (result.original, result.image)]
    (clean, attacked), goal = model.classify(images), result.goal
    if not (handling or result.labelled):
        own = choose_goal(model, result.original, clean, None).true_class
        goal = Goal(true_class=own, target=None if own == goal.target else goal.target)
    fair = clean.classes == goal.true_class
    return Transfer(images[1], goal.outcome(attacked) if fair else "already-wrong", clean, attacked)


class TwoKinds(NamedTuple):
    """A plain and a robust attack on one photo, each with its copies from the same handlings."""

    plain: Result
    plain_copies: tuple[HandledCopy, ...]
    robust: Result
    robust_copies: tuple[HandledCopy, ...]


def two_kinds(model: Classifier, photo: Pixels, result: Result, on_progress: Progress = lambda *_: None) -> TwoKinds:
    """Attack `photo` in the way that `result` did not, with the default settings, and handle both alike."""
    goal, robust = result.goal, not result.settings.robust
    budget = settings_for(model, pixels="auto", robust=robust).budget
    other = attack(
        model,
        photo,
        pixels="auto",
        robust=robust,
        label=goal.true_class,
        target=goal.target,
        on_progress=lambda queries, _: on_progress(queries, budget),
    ).model_copy(update={"photo": None})
    exact, dotted = (result, other) if robust else (other, result)
    copies = dotted.upload.copies if dotted.upload else ()
    painted, handlings = exact.threat.on_photo(photo, model.resize, exact.edits), [copy.handling for copy in copies]
    exact_copies, _ = survival(model, goal, photo, painted, handlings, lambda: on_progress(budget, budget))
    return TwoKinds(exact, exact_copies, dotted, copies)
