"""Numbers and answers as sentences give them."""

from collections.abc import Iterable, Sequence

from onepix_core.models.answers import FLAGGED, Answers


def percent(share: float) -> str:
    """Never rounds to a certainty that the model does not have."""
    return ">99%" if share >= 0.995 else "<1%" if share < 0.005 else f"{share:.0%}"


def small_percent(share: float) -> str:
    """To two significant digits, as "0.21%"."""
    return f"{float(f'{100 * share:.2g}'):g}%"


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(words: Iterable[str]) -> str:
    """As "A, B and C". Empty if there are none."""
    *most, last = list(words) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def named(labels: Sequence[str], answer: Answers, index: int | None = None, *, brackets: bool = True) -> str:
    """A class with its confidence, as "cat (98%)". By default it is the model's own answer, which may be "flagged".

    A class for which the model gave no score is only named.
    """
    if index is None and answer.rejected:
        return FLAGGED
    index = int(answer.classes) if index is None else index
    if not answer.has_score(index):
        return labels[index]
    share = percent(answer.confidences[index])
    return f"{labels[index]} ({share})" if brackets else f"{labels[index]} {share}"
