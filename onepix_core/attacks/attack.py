"""`attack`: search for the edits that change a model's answer."""

from collections.abc import Callable
from threading import Event
from typing import NoReturn

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.attacks.result import Result
from onepix_core.attacks.settings import DEFAULT_BUDGET, DEFAULT_OPTIMIZER, Settings
from onepix_core.errors import OnepixError
from onepix_core.models.answers import Answers
from onepix_core.models.classifier import Classifier
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.scoring.scorer import Scorer
from onepix_core.search.goal import Goal
from onepix_core.search.history import Frame
from onepix_core.search.objective import Limits, Objective, SearchOver, StopReason
from onepix_core.search.threat import Edit, visible_edits


def attack(
    model: Classifier,
    image: Pixels,
    *,
    optimizer: str | Optimizer = DEFAULT_OPTIMIZER,
    pixels: int = 1,
    size: int = 1,
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
    label: str | int | None = None,
    target: str | int | None = None,
    time_limit: float | None = None,
    fewest: bool = False,
    device: str = "auto",
    stop: Event | None = None,
    on_progress: Callable[[int, tuple[Frame, ...]], None] | None = None,
) -> Result:
    """Search for a few edits that make `model` wrong about `image`.

    Args:
        image: uint8 (h, w, 3) of any size, as `load_image` reads it.
        optimizer: A name, or an optimizer with its settings. Any left open are adapted to the model's defence, and
            the result's `settings` hold those that ran.
        pixels, size: The most edits, and the side of each.
        budget, time_limit, stop: The search ends after this many candidates or seconds, or once `stop` is set.
        seed: Repeats a run exactly, on one machine.
        label: The true class, by name or index; by default the model's clean answer.
        target: The wrong class to reach; by default any.
        fewest: After a success, look for fewer edits, out of the same budget.
        device: "cpu", "cuda", "mps", or "auto" for CUDA if present and else the CPU.
        on_progress: Called with (queries, frames) as the search goes.

    Example:
        `attack(load_model("cifar-cnn"), load_image("cat.jpg"), pixels=3).success`
    """
    settings = Settings(
        optimizer=make_optimizer(optimizer) if isinstance(optimizer, str) else optimizer,
        pixels=pixels,
        size=size,
        budget=budget,
        seed=seed,
        time_limit=time_limit,
        fewest=fewest,
    )
    threat = settings.threat
    settings = settings.model_copy(update={"optimizer": settings.optimizer.adapted_to(model.spec.defence, threat)})
    settings.optimizer.check_can_attack(model)
    canvas = threat.canvas(image, model.resize)
    clean = model.answer(canvas)
    goal = choose_goal(model, canvas, clean, label, target)

    scorer, limits = Scorer(model, canvas, settings.budget, device), Limits(settings.budget, settings.time_limit, stop)
    objective = Objective(scorer, threat, clean, goal, limits, on_progress)
    reason: StopReason = "already-wrong"
    if goal.clean_margin(clean) >= 0:
        rng = np.random.default_rng(settings.seed)
        reason = _until_over(lambda: settings.optimizer.search(objective, rng))
        if settings.fewest:
            reason = _use_fewer(objective, settings.optimizer, rng, reason)

    edits = visible_edits((objective.success or objective.best).edits)
    after = (
        objective.success.answer if objective.success else model.answer(threat.image(canvas, edits)) if edits else clean
    )
    return Result(
        model=model.name,
        labels=model.labels,
        settings=settings,
        goal=goal,
        labelled=label is not None,
        original=canvas,
        edits=edits,
        before=clean.logits,
        after=after.logits,
        alarms=(float(clean.alarm), float(after.alarm)),
        queries=objective.queries,
        found_at=(objective.found_at or objective.queries) if edits and goal.margins(after) > 0 else None,
        seconds=objective.seconds,
        stop_reason=reason,
        frames=objective.history.frames,
    )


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


def _until_over(search: Callable[[], NoReturn]) -> StopReason:
    try:
        search()
    except SearchOver as over:
        return over.reason


def _use_fewer(objective: Objective, optimizer: Optimizer, rng: np.random.Generator, reason: StopReason) -> StopReason:
    """Drop one edit at a time, searching afresh when none can simply be left out."""

    def search_below(edits: list[Edit]) -> NoReturn:
        objective(np.array([edits[:index] + edits[index + 1 :] for index in range(len(edits))]))
        optimizer.search(objective, rng)

    while reason == "success" and objective.success and len(edits := visible_edits(objective.success.edits)) > 1:
        objective.restart(objective.threat._replace(pixels=len(edits) - 1))
        reason = objective.limit_reached() or _until_over(lambda: search_below(edits))
    return reason
