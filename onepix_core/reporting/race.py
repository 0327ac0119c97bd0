"""A race of optimizers on one image, in words."""

from collections.abc import Mapping, Sequence

from onepix_core.attacks.result import Result
from onepix_core.models.answers import FLAGGED, Gives
from onepix_core.reporting.bars import bar_in_words
from onepix_core.reporting.names import optimizer_title
from onepix_core.reporting.verdict import verdict
from onepix_core.reporting.wording import count, listed
from onepix_core.search.history import Frame
from onepix_core.search.threat import Threat

ONE_RACE = "One image and one seed prove little, and the opening one was picked for Hotspot. The rates below count."


def leader(results: Mapping[str, Result]) -> str:
    """The first to fool the model, or in a race for the fewest the one with the fewest edits; or else the closest."""
    return min(results, key=lambda name: (_score(results[name]), -results[name].margin))


def _score(result: Result) -> float:
    return float("inf") if not result.found_at else len(result.edits) if result.settings.fewest else result.found_at


def edits_used(result: Result) -> Threat:
    return result.threat._replace(pixels=len(result.edits))


def race_verdict(results: Mapping[str, Result]) -> tuple[str, str]:
    """The finding, and what to make of it. `results` are by contestant."""
    first = leader(results)
    best, stopped = results[first], [result for result in results.values() if result.stop_reason == "stopped"]
    if best.already_wrong:
        return verdict(best), ""
    if best.found_at:
        winners = [optimizer_title(name) for name, result in results.items() if _score(result) == _score(best)]
        finding = f"{listed(winners)} fooled it first, after {count(best.found_at, 'try', 'tries')}."
        if best.settings.fewest:
            finding = f"{listed(winners)} fooled it with the fewest: {edits_used(best)}."
            finding += " Fewer may exist." * (len(best.edits) > 1)
        return finding, f"The race was stopped before all had finished. {ONE_RACE}" if stopped else ONE_RACE
    closest = (
        "" if best.clean.gives == "label" else f" {optimizer_title(first)} {'was' if stopped else 'came'} closest."
    )
    if stopped:
        tries = count(min(result.queries for result in stopped), "try", "tries")
        finding = f"Stopped after {tries} each, with no winner yet.{closest}"
        return finding, "An unfinished race does not show whether the model holds."
    tries = count(best.settings.budget, "try", "tries")
    return f"None of them fooled it within {tries}.{closest}", ONE_RACE


def shared_start(frames: Mapping[str, Sequence[Frame]]) -> str:
    """Why some contestants' first tries are the same; empty if none are."""
    by_start: dict[bytes, list[str]] = {}
    for name, own in frames.items():
        if len(own) > 1 and len(own[1].dots):
            by_start.setdefault(own[1].dots[0].tobytes(), []).append(optimizer_title(name))
    same = max(by_start.values(), key=len, default=[])
    why = "start on the same pixels because they draw their first tries at random, from the same seed"
    return f"{listed(same)} {why}. They differ in what they do next." if len(same) > 1 else ""


def lane_answer(frame: Frame, labels: Sequence[str], gives: Gives) -> str:
    told = [(index, share) for index, share in frame.bars if share or gives != "label"]
    shares = (bar_in_words(labels[index], share, gives) for index, share in told[:2])
    return FLAGGED if frame.rejected else ", ".join(shares)


def lane_ending(result: Result) -> str:
    answer = lane_answer(result.frames[-1], result.labels, result.clean.gives)
    if result.already_wrong:
        return f"Already wrong: {answer}"
    if result.success and result.settings.fewest:
        return f"✗ Fooled with {edits_used(result)}: {answer}"
    unfooled = "Stopped after" if result.stop_reason == "stopped" else "Not fooled within"
    tries = count(result.found_at or result.queries, "try", "tries")
    return f"{'✗ Fooled after' if result.success else unfooled} {tries}: {answer}"
