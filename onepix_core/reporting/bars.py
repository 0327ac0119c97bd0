"""A frame's bars in words. No percentage is shown that the model did not give."""

from onepix_core.models.answers import Gives
from onepix_core.reporting.wording import percent


def bar_share(share: float, gives: Gives) -> str:
    """As "98%", "not listed" or "its answer"."""
    if gives == "label":
        return "its answer" if share else ""
    return "not listed" if gives == "top" and not share else percent(share)


def bar_in_words(label: str, share: float, gives: Gives) -> str:
    return label if gives == "label" else f"{label} {bar_share(share, gives)}"


def bar_change(before: float, now: float, gives: Gives) -> str:
    """As "98% → 34%"."""
    if gives == "label":
        return "its answer" if now else "was its answer" if before else ""
    return " → ".join("–" if gives == "top" and not share else percent(share) for share in (before, now))  # noqa: RUF001
