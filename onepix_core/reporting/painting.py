"""An attack by hand, and its duel with an optimizer, in words."""

from collections.abc import Sequence

from onepix_core.attacks.result import Result
from onepix_core.explain.duel import Duel
from onepix_core.explain.painting import Painting
from onepix_core.models.answers import Answers
from onepix_core.reporting.wording import count, named, percent
from onepix_core.search.goal import Goal

DUEL_INVITATION = "Make some tries, then see whether an optimizer with as many edits needs fewer."


def painted_verdict(labels: Sequence[str], goal: Goal, answer: Answers, *, edited: bool) -> str:
    says, target = named(labels, answer), None if goal.target is None else labels[goal.target]
    if not edited:
        return f"The model says {says}."
    return {
        "fooled": f"Fooled: the model now says {'' if target is None else 'the target, '}{says}.",
        "missed-target": f"Fooled, but the target was missed: the model now says {says}, and not {target}.",
        "rejected": "Not fooled: the censor flags this image.",
        "held": f"Not fooled: the model says {says}{'' if target is None else f', and the target is {target}'}.",
    }[goal.outcome(answer)]


def painting_note(painting: Painting) -> str:
    note = f"{painting.threat._replace(pixels=len(painting.now.edits))} set. Your tries: {painting.tries:,}."
    return note + " This uses the attack’s pixels, so it does not count as your win." * painting.now.borrowed


def duel_verdict(duel: Duel) -> str:
    rival, level = duel.rival, duel.level
    labels, goal, optimizer = rival.labels, rival.goal, rival.settings.optimizer

    def reached(answer: Answers, tries: int) -> str:
        effort = f"in {count(tries, 'try', 'tries')}"
        if goal.margins(answer) > 0:
            return f"fooled it {effort}" if goal.target is None else f"reached {labels[goal.target]} {effort}"
        if goal.outcome(answer) == "missed-target":
            return f"missed the target, but got {answer.label(labels)} {effort}"
        watched = goal.true_class if goal.target is None else goal.target
        if not answer.has_score(watched):
            return f"left the answer at {answer.label(labels)} {effort}"
        return f"left {labels[watched]} at {percent(answer.confidences[watched])} {effort}"

    def told(run: Result) -> str:
        return reached(run.attacked, run.found_at or run.queries)

    title, undecided = optimizer.title, level and not level.success
    winner = "You win" if duel.lead > 0 else f"{title} wins" if duel.lead < 0 else "A draw"
    if undecided:
        closer = "you are" if duel.lead > 0 else f"{title} is" if duel.lead < 0 else "neither is"
        winner = f"No winner yet; {closer} closer"
    text = (
        f"{winner}. With {rival.threat} each, "
        f"you {reached(duel.yours.answer, duel.tries)}; "
        f"{title}{' (white-box)' * optimizer.white_box} {told(level or rival)}."
    )
    return f"{text} Left to go on, it {told(rival)}." if undecided and rival.queries > duel.tries else text
