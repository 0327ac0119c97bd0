"""The weak-spot map, the ripple and the everyday handlings, in words."""

import math
from collections.abc import Iterable

from onepix_core.attacks.result import Result
from onepix_core.explain.carry_over import Transfer
from onepix_core.explain.ripple import Layer, Ripple
from onepix_core.explain.vulnerability import VulnerabilityMap
from onepix_core.reporting.names import model_title
from onepix_core.reporting.pictures import flip_reach
from onepix_core.reporting.wording import count

HANDLING_TITLES = {
    "jpeg-95": "Saved as JPEG, quality 95",
    "jpeg-75": "Saved as JPEG, quality 75",
    "shift-right": "Shifted one pixel right",
    "shift-down": "Shifted one pixel down",
    "resize-90": "Resized to 90% and back",
    "resize-50": "Resized to 50% and back",
}
OWN_ANSWER_NOTE = "This picture has no label, so each model is judged by its own answer to the clean picture."


def map_summary(found: VulnerabilityMap) -> str:
    flips, tried, size = int(found.flips.sum()), int(found.tried.sum()), found.threat.size
    among = count(tried, "pixel" if size == 1 else "square") + f" of {size}×{size}" * (size > 1)
    among = among if found.tried.all() else f"the {among} tried"
    to = "another answer" if found.goal.target is None else f"the target, {found.labels[found.goal.target]}"
    share = math.floor(found.share_tried * 10_000) / 100  # rounded down, so that 100% means all
    sentence = f"{flips:,} of {among} can flip {found.labels[found.true_class]} to {to}."
    return f"{sentence} {share:g}% of the positions have been tried."


def map_note(found: VulnerabilityMap) -> str:
    colours = "black and white only; a grey" if found.threat.grey else "the eight extreme colours only; a milder one"
    notes = {
        f"{model_title(found.model)}, in {colours} might flip others.": True,
        "The model gives only a label, so the map shows flips and no near misses.": found.gives == "label",
        "Where a class is not listed, brightness is an estimate.": found.gives == "top"
        and found.goal.target is not None,
        "A square is marked at its top left corner.": found.threat.size > 1,
        "Flips are drawn enlarged.": flip_reach(found) and found.flips.any(),
        "Untried places borrow the nearest colour.": not found.tried.all(),
    }
    return " ".join(note for note, applies in notes.items() if applies)


def spot_effect(found: VulnerabilityMap, answer: int) -> str:
    """What an edit does that gives the class `answer`."""
    if answer == found.true_class:
        return f"stays {found.labels[answer]}"
    if found.goal.target in (None, answer):
        return f"flips it to {found.labels[answer]}"
    return f"gives {found.labels[answer]}, not the target"


def agreement_summary(correlation: float | None) -> str:
    if correlation is None:
        return "Too few pixels so far to say how well it agrees."
    strength = "well" if correlation > 0.6 else "partly" if correlation > 0.3 else "poorly"
    return f"Agrees {strength} with the map: rank correlation {correlation:.2f}, where 1 is perfect."


def handlings_summary(result: Result, trials: Iterable[Transfer]) -> str:
    fair = [trial.outcome for trial in trials if trial.outcome != "already-wrong"]
    works = "fools the model" if result.goal.target is None else "gets its target answer"
    return f"The attacked image {works} after {fair.count('fooled')} of {count(len(fair), 'everyday change')}"


def transfer_verdict(result: Result, trial: Transfer) -> str:
    return {
        "fooled": "✗ Fooled",
        "missed-target": "✗ Fooled, target missed",
        "rejected": "✓ Flagged",
        "held": "✓ Not fooled",
        "already-wrong": "? Wrong even when clean" if result.labelled else "? Changes even when clean",
    }[trial.outcome]


def ripple_summary(ripple: Ripple) -> str:
    attack, other = ripple.layers[-1].sizes
    last = "the last layer" if ripple.whole else "the last layer that can be drawn"
    if not other:
        return f"The same colour elsewhere does not reach {last} at all."
    return f"By {last}, the attack’s ripple is {attack / other:.1f} times as large as the other’s."


def layer_title(layer: Layer) -> str:
    titles = {"image": "the image", "convolution": "a convolution", "pooling": "pooling"}
    return titles.get(layer.kind, f"the block “{layer.name}”")
