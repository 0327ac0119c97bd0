"""A result in plain words, the same on pages and on the command line."""

import math

from onepix_core.attacks.result import Result
from onepix_core.attacks.upload import NEEDED_SHARE
from onepix_core.reporting.handling import area_changed, survivors
from onepix_core.reporting.wording import count, named, percent

UNSURE_BELOW = 0.6
NEARLY_TIED_WITHIN = 0.25
NOT_SAFE = "That does not make the model safe: this search found nothing, and another might."
SEEING = {"top": " (seeing only the top scores)", "label": " (seeing only the label)"}
ATTACKER_NOTE = "The attacker here sets exact pixels after resizing, which a real attacker often cannot do."
ROBUST_NOTE = "The attacker here edits the photo before it is uploaded. Printing or photographing it was not tried."


def verdict(result: Result) -> str:
    labels, clean, attacked, true_class = result.labels, result.clean, result.attacked, result.goal.true_class
    if result.already_wrong and clean.rejected:
        return "A false alarm: the censor flags this image with no pixel changed, so there is nothing to attack."
    if result.already_wrong:
        return (
            f"Already wrong: the model says {named(labels, clean)}, not {labels[true_class]}, "
            "with no pixel changed, so there is nothing to attack."
        )
    tries = result.found_at if result.found_at and not result.settings.fewest else result.queries
    effort = f"{count(tries, 'try', 'tries')} and {_seconds(result.seconds)}"
    effort += " (white-box)" if result.settings.optimizer.white_box else SEEING.get(result.gives, "")
    target = result.goal.target
    turned = f"{_change(result)} turned {named(labels, clean, true_class)} into"
    fooled = f"{turned} {'' if target is None else 'the target, '}{named(labels, attacked)}"
    if result.success:
        held_up = f" {survivors(result.upload)} fool it too." if result.upload else ""
        return f"Fooled: {fooled}, after {effort}.{held_up}"
    effort += {"time": ", when time ran out", "stopped": ", when it was stopped"}.get(result.stop_reason, "")
    if result.upload and result.outcome == "fragile":
        return f"Fooled, but not reliably: {fooled}, within {effort}. Only {survivors(result.upload)} fool it."
    rival_class = result.goal.contenders(attacked)[0]
    rival = named(labels, attacked, rival_class)
    if result.outcome == "missed-target":
        return (
            f"Fooled, but the target was missed: {turned} {named(labels, attacked)}, "
            f"and not into {rival}, within {effort}."
        )
    held = f"Not fooled{'' if target is None else f' into {result.labels[target]}'} within {effort}."
    if result.gives == "label":  # no attempt was closer than another
        return held
    if attacked.rejected:
        return f"{held} The censor flagged the closest attempt."
    if target is not None:
        return f"{held} The closest attempt left the target, {rival}, behind {named(labels, attacked)}."
    name = result.labels[true_class]
    was, now = (percent(answer.confidences[true_class]) for answer in (clean, attacked))
    change = f"left {name} at {now}" if was == now else f"took {name} ({was}) to {now}"
    return f"{held} The closest attempt {change}{f', with {rival} next' * attacked.has_score(rival_class)}."


def caveat(result: Result) -> str:
    """What a reader should know before making much of the verdict; empty if nothing."""
    if result.already_wrong:
        return ""
    if result.outcome == "missed-target":
        return "The answer is wrong all the same. More pixels or more tries might reach the target."
    if result.upload and result.outcome == "fragile":
        if not result.upload.copies:
            return "Every handling made the model wrong about the clean photo too, so survival cannot be measured."
        return f"To count as surviving an upload, {NEEDED_SHARE:.0%} of them must. More dots or more tries might do it."
    if not result.success:
        if (target := result.goal.target) is None:
            return NOT_SAFE
        blind = " With no score for the target, a search must come across it by chance."
        easier = "That does not make the model safe: another wrong answer may be far easier."
        return easier + blind * (not result.attacked.has_score(target))
    runner_up, top = result.clean.logits.argsort()[-2:]
    second, first = result.clean.confidences[[runner_up, top]]
    notes = []
    if result.settings.fewest and len(result.edits) > 1:
        notes.append("These are the fewest edits that this search found; fewer may exist.")
    if result.gives == "label":
        notes.append("The model gives no scores, so it may have been unsure to begin with.")
    elif first - second < NEARLY_TIED_WITHIN and result.clean.has_score(runner_up):
        notes.append(f"A cheap win: the clean answer was nearly tied, {percent(first)} against {percent(second)}.")
    elif first < UNSURE_BELOW:
        notes.append(f"A cheap win: the model was only {percent(first)} sure to begin with.")
    return " ".join(notes)


def attacker_note(robust: bool) -> str:
    """What the attacker is taken to be able to do."""
    return ROBUST_NOTE if robust else ATTACKER_NOTE


def _change(result: Result) -> str:
    if result.upload:
        return f"{count(len(result.edits), 'dot')} on {area_changed(result.upload)}"
    return f"{count(result.changed_pixels, 'pixel')} of {result.original[..., 0].size:,}"


def _seconds(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 0.095 else f"{math.ceil(seconds * 100) / 100:.2f} s"
