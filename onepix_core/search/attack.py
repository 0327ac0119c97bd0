"""`attack`: search for the edits that change a model's answer."""

from collections.abc import Callable
from dataclasses import replace
from threading import Event
from typing import NoReturn

import numpy as np

from onepix_core.arrays import Floats, Pixels
from onepix_core.errors import OnepixError
from onepix_core.models.classifier import Classifier
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.scoring.scorer import Scorer
from onepix_core.search.goal import Goal
from onepix_core.search.history import Frame
from onepix_core.search.objective import Limits, Objective, Scored, SearchOver, StopReason
from onepix_core.search.result import Edit, Result
from onepix_core.search.settings import DEFAULT_BUDGET, DEFAULT_OPTIMIZER, Settings
from onepix_core.search.space import Space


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
    """Look for up to `pixels` squares of side `size` that make `model` wrong about `image`.

    `label` is the true class (by default the model's clean answer) and `target` the wrong class to reach.
    At most `budget` candidates are scored, for at most `time_limit` seconds, or until `stop` is set.
    With `fewest`, a success is followed by searches for fewer edits, out of the same budget.
    `device` scores the candidates: cpu, cuda, mps, or auto for cuda if present and else cpu.
    `on_progress(queries, frames)` is called as the search goes.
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
    adapted = settings.optimizer.against(model.guard, settings.pixels, settings.size)
    settings = settings.model_copy(update={"optimizer": adapted})
    original = model.fit(image).copy()
    space = Space.within(model.input_size, settings.pixels, settings.size)
    settings.optimizer.check_can_attack(model)
    before = model.clean_logits(original)
    goal = choose_goal(model, undefended_logits(model, original, before), label, target)

    scorer = Scorer(model, original, settings.size, settings.budget, device)
    limits = Limits(settings.budget, settings.time_limit, stop)
    objective = Objective(scorer, original, before, goal, space, limits, on_progress)
    reason: StopReason = "already-wrong"
    if before[goal.true_class] == before.max():
        rng = np.random.default_rng(settings.seed)
        reason = _until_over(lambda: settings.optimizer.search(objective, rng))
        if settings.fewest and reason == "success":
            reason = _use_fewer(objective, settings.optimizer, rng)

    edits = _without_repeats(objective.success or objective.best)
    after = objective.success.logits if objective.success else scorer.plain(np.array(edits)) if edits else before
    return Result(
        model=model.name,
        labels=model.labels,
        settings=settings,
        goal=goal,
        labelled=label is not None,
        original=original,
        edits=edits,
        before=before,
        after=after,
        queries=objective.queries,
        found_at=(objective.found_at or objective.queries) if edits and goal.margins(after) > 0 else None,
        seconds=objective.seconds,
        stop_reason=reason,
        frames=objective.history.frames,
    )


def undefended_logits(model: Classifier, image: Pixels, logits: Floats) -> Floats:
    """They stand in for a missing label, so that a defence which changes a clean answer is seen to."""
    return model.guard.inner.clean_logits(image) if model.guard else logits


def choose_goal(model: Classifier, clean: Floats, label: str | int | None, target: str | int | None) -> Goal:
    true_class = int(clean.argmax()) if label is None else model.class_index(label)
    target_class = None if target is None else model.class_index(target)
    if target_class == true_class:
        raise OnepixError(f"The target must be a wrong class, but '{model.labels[true_class]}' is the true one.")
    if model.alarm_class is not None and target_class == model.alarm_class:
        raise OnepixError("Being flagged is no target; choose one of the model's own classes.")
    return Goal(true_class=true_class, target=target_class, alarm=model.alarm_class)


def made_with(result: Result, model: Classifier) -> bool:
    """Whether `model` answers as the run's model did; a name alone would pass retrained weights."""
    if (result.labels, result.original.shape[:2]) != (model.labels, model.input_size):
        return False
    return np.allclose(model.clean_logits(result.original), result.before, atol=0.01)


def _until_over(search: Callable[[], NoReturn]) -> StopReason:
    try:
        search()
    except SearchOver as over:
        return over.reason


def _use_fewer(objective: Objective, optimizer: Optimizer, rng: np.random.Generator) -> StopReason:
    """Drop one edit at a time, searching afresh when none can simply be left out. Keeps the last success."""

    def search_below(edits: list[Edit]) -> NoReturn:
        objective(np.array([edits[:index] + edits[index + 1 :] for index in range(len(edits))]))
        optimizer.search(objective, rng)

    reason: StopReason = "success"
    while reason == "success" and objective.success and len(edits := _without_repeats(objective.success)) > 1:
        objective.space = replace(objective.space, pixels=len(edits) - 1)
        objective.forget_best()
        reason = objective.limit_reached() or _until_over(lambda: search_below(edits))
    return reason


def _without_repeats(best: Scored) -> list[Edit]:
    """Of several edits at one place only the last shows."""
    last_at = {(x, y): index for index, (x, y, *_) in enumerate(best.edits.tolist())}
    return [Edit(*best.edits[index].tolist()) for index in sorted(last_at.values())]
