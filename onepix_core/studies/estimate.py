"""The most that a study can cost, known before it starts: seconds on this machine, and calls to a paid service."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from onepix_core.arrays import Pixels
from onepix_core.attacks import defaults
from onepix_core.attacks.attack import attack
from onepix_core.attacks.settings import Settings
from onepix_core.errors import OnepixError
from onepix_core.images.collection import Collection
from onepix_core.images.masks import PAIRS
from onepix_core.images.reading import load_image
from onepix_core.models import probes
from onepix_core.models.classifier import Classifier
from onepix_core.models.masked import Masked
from onepix_core.studies.calls import Meter, is_counted
from onepix_core.studies.plan import Cell, Plan
from onepix_core.studies.study import Row
from onepix_core.studies.work import CHECK_CALLS

PROBE_SECONDS = 0.15
BOOKKEEPING_SECONDS = 1e-4
"""For each try, beside the model's own time."""


def most_calls(plan: Plan, models: Sequence[Classifier], images: int, done: Iterable[Row] = ()) -> int:
    """To the counted models: if each got every image right, and no attack that is not `done` ended early."""
    left = _attacks_left(plan, images, done)
    calls = 0
    for model in filter(is_counted, models):
        attacks = sum(left[cell] * _answers_of_an_attack(plan, cell) for cell in plan.cells("", model.name))
        clean = 1 if model is model.undefended else 3  # also the truth, without the defence, and a proof
        calls += _passes(model) * (images * clean + attacks)
    return calls


def probe_calls(models: Sequence[Classifier]) -> int:
    return probes.CALLS * len({model.undefended for model in models if is_counted(model)})


def longest_seconds(
    plan: Plan,
    models: Sequence[Classifier],
    images: Collection,
    count: int | None = None,
    done: Iterable[Row] = (),
    device: str = "auto",
) -> float:
    """On one core, if all the images, or `count` of them, were attacked and no attack ended early.

    A moment of each kind of attack is timed. A counted model gets no calls for that: its probes were timed.
    """
    count, by_name = len(images.subjects) if count is None else count, {model.name: model for model in models}
    image, reading = _first_readable(images)
    if image is None:
        return 0
    kinds: Counter[Cell] = Counter()
    for cell, times in _attacks_left(plan, count, done).items():
        kinds[cell._replace(seed=0)] += times
    each = partial(_seconds_of_an_attack, plan, image, device)
    return count * reading + sum(times * (reading + each(by_name[cell.model], cell)) for cell, times in kinds.items())


def _attacks_left(plan: Plan, images: int, done: Iterable[Row]) -> Counter[Cell]:
    """By their kind, which is a cell without its image."""
    kinds = Counter({cell: images for model in plan.models for cell in plan.cells("", model.name)})
    return kinds - Counter(row.cell._replace(image="") for row in done)


def _answers_of_an_attack(plan: Plan, cell: Cell) -> int:
    optimizer, budget = plan.optimizers[cell.optimizer], plan.budget_of(cell)
    settings = Settings(
        optimizer=optimizer, pixels=cell.pixels, size=cell.size, budget=budget, seed=cell.seed, robust=plan.robust
    )
    return defaults.most_calls(settings) + CHECK_CALLS


def _passes(model: Classifier) -> int:
    """The most calls that one answer takes."""
    return len(PAIRS) if isinstance(model, Masked) else 1


def _first_readable(images: Collection) -> tuple[Pixels | None, float]:
    """That image, and the seconds that reading it took."""
    for subject in images.subjects:
        with suppress(OnepixError):
            started = time.perf_counter()
            return load_image(subject.path), time.perf_counter() - started
    return None, 0


def _seconds_of_an_attack(plan: Plan, image: Pixels, device: str, model: Classifier, cell: Cell) -> float:
    if isinstance(meter := model.forward, Meter):
        model.check()
        return _answers_of_an_attack(plan, cell) * (_passes(model) * meter.seconds_a_call + BOOKKEEPING_SECONDS)
    # The least likely class as the target keeps the probe from ending at its first generation.
    (target, *_, label), budget = model.classify([image]).logits[0].argsort().tolist(), plan.budget_of(cell)
    search = partial(attack, model, image, pixels=cell.pixels, size=cell.size, label=label, target=target)
    probe = partial(search, optimizer=plan.optimizers[cell.optimizer], budget=budget, robust=plan.robust, device=device)
    if not plan.robust:
        probe(time_limit=PROBE_SECONDS / 10)  # the first batch of a shape is slow
        result = probe(time_limit=PROBE_SECONDS)
        return budget * result.seconds / max(1, result.queries)
    # Judging the file follows the last try, and takes as long after a moment as after a whole search.
    reached: dict[int, float] = {}
    started = time.perf_counter()

    def note(tries: int, _: object) -> None:
        reached.setdefault(tries, time.perf_counter())

    result = probe(time_limit=2 * PROBE_SECONDS, on_progress=note)
    searched = reached.get(result.queries, started)
    return budget * (searched - started) / max(1, result.queries) + time.perf_counter() - searched
