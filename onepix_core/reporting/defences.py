"""A defence, and what it did, in words."""

from collections.abc import Sequence

from onepix_core.attacks.result import Result
from onepix_core.defences.table import DEFENCES
from onepix_core.models.spec import DefenceSpec
from onepix_core.optimizers.disguising import UNDISGUISED
from onepix_core.reporting.wording import listed

LISTED = 5


def description(defence: DefenceSpec) -> str:
    record = DEFENCES[defence.name]
    words = f"{record.title}: {record.explanation[0].lower()}{record.explanation[1:]}"
    if defence.false_alarms is not None:
        words += (
            f" Its threshold, {defence.threshold}, was set on "
            f"{defence.clean_images:,} clean images for {100 * defence.false_alarms:g}% false alarms."
        )
    return words


def disguise(result: Result) -> str:
    """How the optimizer hid its edits from a defence; empty if it did not."""
    optimizer = result.settings.optimizer
    changed = [f"{name} {value}" for name, value in optimizer if UNDISGUISED.get(name, value) != value]
    return f"{optimizer.title} disguised its edits, with {listed(changed)}." if changed else ""


def pointing(suspects: Sequence[tuple[int, int]]) -> str:
    places = [f"({x}, {y})" for x, y in suspects]
    more = f" and {len(places) - LISTED:,} more" if len(places) > LISTED else ""
    return f"The censor points at {', '.join(places[:LISTED])}{more}." if places else ""
