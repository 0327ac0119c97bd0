"""An audit's findings compared in pairs, on the same images."""

from collections.abc import Sequence
from itertools import combinations

from onepix_core.reporting.audit.findings import Finding
from onepix_core.reporting.comparisons import comparison_in_words, p_value
from onepix_core.reporting.wording import count
from onepix_core.studies.statistics import Comparison, compare_pixels, holm_corrected, ranking


def comparisons(found: Sequence[Finding]) -> list[str]:
    """Searches for the fewest pixels by the pixels that they needed, and the others by the images fooled."""
    auto, fixed = ({each.title: each.rows for each in found if each.auto == kind} for kind in (True, False))
    by_pixels = holm_corrected([compare_pixels(auto, *pair) for pair in combinations(auto, 2)])
    by_images = (comparison_in_words(pair, "fools more than") for pair in ranking(fixed)[1])
    return [*map(pixels_in_words, by_pixels), *by_images]


def pixels_in_words(pair: Comparison) -> str:
    return (
        f"Of {count(pair.images, 'image')}, {pair.ahead:,} took fewer edits with {pair.first}, "
        f"and {pair.behind:,} with {pair.second}: {'a' if pair.sign else 'no'} clear difference ({p_value(pair.p)})."
    )
