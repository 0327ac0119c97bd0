"""`attack`: search for the edits that change a model's answer."""

from collections.abc import Callable
from threading import Event
from typing import Literal

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.attacks.defaults import settings_for
from onepix_core.attacks.result import Result
from onepix_core.attacks.settings import Settings
from onepix_core.attacks.survival import MOST_JUDGED, judged
from onepix_core.errors import OnepixError
from onepix_core.images.reading import ImageLike, as_image
from onepix_core.models.answers import Answers
from onepix_core.models.classifier import Classifier, check_is_classifier
from onepix_core.optimizers.base import Optimizer
from onepix_core.scoring.scorer import Scorer
from onepix_core.search.goal import Goal
from onepix_core.search.handled_copies import HandledCopies
from onepix_core.search.handled_objective import HandledObjective
from onepix_core.search.history import Frame
from onepix_core.search.objective import Limits, Objective, Scored, SearchOver, StopReason
from onepix_core.search.threat import count_visible, visible_edits


def attack(
    model: Classifier,
    image: ImageLike,
    *,
    optimizer: str | Optimizer | None = None,
    pixels: int | Literal["auto"] | None = None,
    size: int | None = None,
    budget: int | None = None,
    seed: int = 0,
    label: str | int | None = None,
    target: str | int | None = None,
    time_limit: float | None = None,
    fewest: bool = False,
    robust: bool = False,
    device: str = "auto",
    stop: Event | None = None,
    on_progress: Callable[[int, tuple[Frame, ...]], None] | None = None,
) -> Result:
    """Search for a few edits that make `model` wrong about `image`.

    Args:
        image: A path, a Pillow image, or an array or tensor of any size, such as uint8 (h, w, 3).
        optimizer: A name, or an optimizer with its settings. Any left open are adapted to the model's defence, and
            the result's `settings` hold those that ran.
        pixels, size: The most edits, and the side of each; by default 1 and 1. With "auto", it looks for the fewest
            that work, and an optimizer and a budget left unset are chosen for the model, not hotspot and 2,000.
        budget, time_limit, stop: The search ends after this many candidates or seconds, or once `stop` is set.
        seed: Repeats a run exactly, on one machine.
        label: The true class, by name or index; by default the model's clean answer.
        target: The wrong class to reach; by default any.
        fewest: As "auto", but with no more than `pixels` edits.
        robust: Put dots on the photo itself that survive being saved, shrunk and cropped. `pixels` is then "auto" by
            default, and `size` suits the model. See the result's `photo` and `survival`.
        device: "cpu", "cuda", "mps", or "auto" for CUDA if present and else the CPU.
        on_progress: Called with (queries, frames) as the search goes.

    Example:
        `attack(load_model("cifar-cnn"), load_image("cat.jpg"), pixels=3).success`
    """
    check_is_classifier(model)
    image = as_image(image)
    settings = settings_for(
        model,
        optimizer=optimizer,
        pixels=pixels,
        size=size,
        budget=budget,
        seed=seed,
        time_limit=time_limit,
        fewest=fewest,
        robust=robust,
    )
    threat = settings.threat
    settings.optimizer.check_can_attack(model)
    canvas = threat.canvas(image, model.resize)
    clean = model.answer(canvas)
    goal = choose_goal(model, canvas, clean, label, target)

    rng = np.random.default_rng(settings.seed)
    scorer = Scorer(model, canvas, settings.budget, device, windows=not robust)
    parts = scorer, threat, clean, goal, Limits(settings.budget, settings.time_limit, stop), on_progress
    objective = (
        HandledObjective(HandledCopies(image, model.resize, threat, rng), *parts, fewest=settings.fewest)
        if robust
        else Objective(*parts, fewest=settings.fewest)
    )
    reason = _search(settings, objective, rng) if goal.clean_margin(clean) >= 0 else "already-wrong"

    def result_of(candidate: Scored, after: Answers) -> Result:
        fools = len(candidate.edits) and goal.margins(after) > 0
        return Result(
            model=model.name,
            labels=model.labels,
            settings=settings,
            goal=goal,
            gives=model.gives,
            labelled=label is not None,
            original=canvas,
            edits=visible_edits(candidate.edits),
            before=clean.logits,
            after=after.logits,
            alarms=(float(clean.alarm), float(after.alarm)),
            queries=objective.queries,
            found_at=(objective.found_at or objective.queries) if fools else None,
            seconds=objective.seconds,
            stop_reason=reason,
            frames=objective.history.frames,
        )

    best = objective.success or objective.best
    if reason == "already-wrong":
        return result_of(best, clean)
    if not robust:
        return result_of(best, best.answer if objective.success else model.answer(threat.image(canvas, best.edits)))
    for candidate in _to_judge(objective.successes) or [best]:
        if (result := judged(result_of(candidate, candidate.answer), model, image, rng, objective.report)).success:
            break
    objective.end_on(candidate)
    return result.model_copy(update={"frames": objective.history.frames, "seconds": objective.seconds})


def _to_judge(successes: list[Scored]) -> list[Scored]:
    """The smallest ones in turn, and last a safe one: with twice the edits of those, or else the largest."""
    smallest_first = successes[::-1]
    close, rest = smallest_first[: MOST_JUDGED - 1], smallest_first[MOST_JUDGED - 1 :]
    safe = [each for each in rest if count_visible(each.edits) >= 2 * count_visible(close[-1].edits)]
    return close + (safe[:1] or rest[-1:])


def _search(settings: Settings, objective: Objective, rng: np.random.Generator) -> StopReason:
    try:
        (settings.optimizer.search_fewest if settings.fewest else settings.optimizer.search)(objective, rng)
    except SearchOver as over:
        return over.reason


def choose_goal(
    model: Classifier, image: Pixels, clean: Answers, label: str | int | None, target: str | int | None = None
) -> Goal:
    """Find the true class and the target. With no label, the undefended model's answer is the truth."""
    if label is None:
        label = int((model.undefended.answer(image) if model.spec.defence else clean).classes)
    true_class, target_class = model.class_index(label), None if target is None else model.class_index(target)
    if target_class == true_class:
        raise OnepixError(f"The target must be a wrong class, but '{model.labels[true_class]}' is the true one.")
    return Goal(true_class=true_class, target=target_class)


def made_with(result: Result, model: Classifier) -> bool:
    """Whether `model` answers as the run's model did; a name alone would pass retrained weights."""
    if (result.labels, result.original.shape[:2]) != (model.labels, model.input_size):
        return False
    return np.allclose(model.answer(result.original).logits, result.before, atol=0.01)
