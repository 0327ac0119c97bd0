"""A study in a sentence for a manager, and what it was made with. The tests go below, from comparisons.py."""

from onepix_core.reporting.comparisons import could_be_chance
from onepix_core.reporting.names import model_title, optimizer_title
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.reporting.wording import count, listed
from onepix_core.studies.claims import ranking_by_pixels, seeks_fewest
from onepix_core.studies.saved import BASELINE, SampleStudy
from onepix_core.studies.statistics import Comparison, cost_of_half, grouped, ranking, success_rate
from onepix_core.studies.study import Row, Study


def race_headline(study: Study) -> str:
    shares, pairs = _ranked(grouped(study.rows, lambda row: row.optimizer))
    words = f"With {study.plan.threats[0]}, blind guessing fools the model on {shares[BASELINE]} of pictures"
    if best := next((name for name in shares if name != BASELINE), None):
        words += f" and the best search on {shares[best]}{could_be_chance(pairs, best, BASELINE)}"
    return words


def architectures_headline(study: Study) -> str:
    if seeks_fewest(study):
        return _pixels_headline(grouped(study.rows, lambda row: row.model))
    threat = study.plan.largest_threat
    shares, pairs = _ranked(grouped((row for row in study.rows if row.threat == threat), lambda row: row.model))
    most, *others = shares
    words = f"With {threat}, {model_title(most)} is fooled on {shares[most]} of photos"
    if others:
        words += f" and {model_title(others[-1])} on {shares[others[-1]]}{could_be_chance(pairs, most, others[-1])}"
    return words


def _pixels_headline(groups: dict[str, list[Row]]) -> str:
    """The two ends of the ranking, by their medians."""
    order, pairs = ranking_by_pixels(groups)
    weakest, toughest = model_title(order[0]), model_title(order[-1])
    few, many = (cost_of_half(groups[name], "pixels") for name in (order[0], order[-1]))
    if few is None:
        return "No model was fooled on half of the photos within these tries"
    if len(order) == 1:
        return f"{weakest} is fooled on half of the photos with {count(int(few), 'pixel')}"
    if many is None:
        words = f"{weakest} typically falls to {count(int(few), 'pixel')}, while {toughest} held on most photos"
    else:
        ratio = float(f"{many / few:.2g}")
        times = f"{ratio:,g} times " * (ratio > 1)
        words = f"{toughest} takes about {times}as many pixels as {weakest}: typically {many:,} against {few:,}"
    return words + could_be_chance(pairs, order[0], order[-1])


def _ranked(groups: dict[str, list[Row]]) -> tuple[dict[str, str], list[Comparison]]:
    order, pairs = ranking(groups)
    return {name: success_rate(groups[name]).percent for name in order}, pairs


def method(study: Study) -> str:
    plan, found = study.plan, len({clean.image for clean in study.header.clean})
    right = "every model gets" if len(plan.models) > 1 else f"{model_title(plan.models[0].name)} gets"
    cifar = study.header.clean[0].image.isdecimal()
    images = count(found, "CIFAR-10 test image") if cifar else f"{count(found, 'gallery photo')}, model-labelled"
    by = f" by {optimizer_title(next(iter(plan.optimizers)))}" if len(plan.optimizers) == 1 else ""
    which = f"Of {images}, the {len(study.images)} that {right} right."
    if not any(clean.labelled for clean in study.header.clean):
        attacked = count(len({row.image for row in study.rows}), "gallery photo")
        which = f"{attacked}; a model counts as fooled when its own answer changes."
    return f"{which} Up to {count(plan.budget, 'try', 'tries')} an attack{by}, seed {plan.seeds[0]}. {ATTACKER_NOTE}"


def made_with(request: SampleStudy) -> str:
    names = map(model_title, request.models), map(optimizer_title, request.optimizers), map(str, request.threats)
    numbers = count(len(request.collection.subjects), "image"), count(request.budget, "try", "tries")
    return f"Made with: {' · '.join([*map(listed, names), *numbers])} · seed {request.seed}"
