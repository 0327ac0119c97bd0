"""Paired comparisons in words: a headline for a manager, and below it the tests."""

from collections.abc import Callable, Sequence

from onepix_core.reporting.wording import listed
from onepix_core.studies.statistics import Comparison

Title = Callable[[str], str]
"""From an id to the name that is shown."""
FOOLED_MORE = "is fooled more often than"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def comparison_in_words(pair: Comparison, verb: str, title: Title = str) -> str:
    """`verb` joins the two names when one is ahead, as "beats" does."""
    first, second, counts = title(pair.first), title(pair.second), (pair.ahead, pair.behind)
    if pair.sign < 0:
        first, second, counts = second, first, counts[::-1]
    words = f"{first} {verb} {second}" if pair.sign else f"No clear difference between {first} and {second}"
    return f"{words} ({counts[0]:,} to {counts[1]:,} on the images where they differ, {p_value(pair.p)})."


def could_be_chance(pairs: Sequence[Comparison], first: str, second: str) -> str:
    """The end of a headline that names these two, if attacks do not clearly do better on `first`."""
    clear = any(pair.sign > 0 for pair in pairs if (pair.first, pair.second) == (first, second))
    return "" if clear else ", a gap that could be chance"


def lead_in_words(leader: str, pairs: Sequence[Comparison], verb: str, title: Title) -> str:
    """Whom `leader` clearly differs from, and whom not. `verb` is as "fools more images than"."""
    clear = {
        pair.second if pair.first == leader else pair.first: pair.sign > 0
        for pair in pairs
        if leader in (pair.first, pair.second)
    }
    beaten, close = (
        listed([f"“{title(name)}”" for name in clear if clear[name] == wanted]) for wanted in (True, False)
    )
    words = [f"“{title(leader)}” {verb} {beaten}, by more than chance."] if beaten else []
    words += [f"The gap between “{title(leader)}” and {close} could be chance."] if close else []
    return " ".join([*words, "These are paired sign tests at p < 0.05, with Holm’s correction."]) if words else ""
