"""A result and a weak-spot map as a notebook shows them: pictures, under the sentences that the pages use."""

from typing import NamedTuple

from onepix_core.attacks.result import Result
from onepix_core.explain.vulnerability import VulnerabilityMap
from onepix_core.images.encoding import png_uri
from onepix_core.reporting import pictures
from onepix_core.reporting.about import about
from onepix_core.reporting.explanations import map_note, map_summary
from onepix_core.reporting.marks import rings
from onepix_core.reporting.templates import render
from onepix_core.reporting.verdict import caveat, verdict
from onepix_core.reporting.wording import named


class _Figure(NamedTuple):
    uri: str
    caption: str
    rings: str = ""
    legend: tuple[tuple[str, str], ...] = ()
    """(text, colour)."""


def as_html(record: Result | VulnerabilityMap) -> str:
    return _result(record) if isinstance(record, Result) else _map(record)


def _result(result: Result) -> str:
    figures = [_Figure(png_uri(result.original), f"Untouched: {named(result.labels, result.clean)}")]
    if result.edits:
        marks = rings(result.threat.centres(result.edits), result.original.shape, result.threat.size)
        caption = f"{'Attacked' if result.success else 'Best try'}: {named(result.labels, result.attacked)}"
        figures.append(_Figure(png_uri(result.image), caption, marks))
    target = None if result.goal.target is None else result.labels[result.goal.target]
    notes = [caveat(result), about(result.model, "", result.settings, target)]
    return render("notebook.html", headline=verdict(result), figures=figures, notes=notes)


def _map(found: VulnerabilityMap) -> str:
    flips = (("flips the answer", pictures.FLIP_COLOUR),) if found.flips.any() else ()
    heat = "Weak spots" if found.gives == "label" else "Brighter is closer to a flip"
    figures = [
        _Figure(png_uri(found.image), f"Untouched: {found.labels[found.true_class]}"),
        _Figure(png_uri(pictures.weak_spots(found)), heat, legend=flips),
    ]
    if flips:
        legend = tuple((f"{label} {positions:,}", colour) for label, positions, colour in pictures.flip_legend(found))
        figures.append(_Figure(png_uri(pictures.flipped_to(found)), "What it flips to", legend=legend))
    return render("notebook.html", headline=map_summary(found), figures=figures, notes=[map_note(found)])
