"""One attack as two pictures."""

from dataclasses import dataclass

from onepix_core.arrays import Pixels
from onepix_core.images.encoding import png_uri
from onepix_core.reporting.audit.findings import Finding
from onepix_core.reporting.marks import rings
from onepix_core.reporting.wording import count, percent, small_percent
from onepix_core.studies.study import Row


@dataclass(frozen=True)
class Example:
    row: Row
    before: str
    after: str
    """Data URIs."""
    rings: str
    said: str
    says: str
    cost: str


def example_of(finding: Finding, row: Row, original: Pixels) -> Example:
    """`original` is the clean image at the model's input size."""
    clean = finding.study.clean[row.image, row.model]

    def answer(label: str | None, confidence: float) -> str:
        return f"{label} {percent(confidence)}" if finding.shows_confidence else f"{label}"

    cost = str(finding.edits(len(row.edits))) if finding.auto else count(row.tries, "try", "tries")
    return Example(
        row,
        before=png_uri(original),
        after=png_uri(row.threat.image(original, row.edits)),
        rings=rings(row.threat.centres(row.edits), original.shape, row.threat.size),
        said=answer(clean.label, clean.confidence),
        says=answer(row.answer, row.confidence),
        cost=f"{cost}, {small_percent(row.upload.area)} of the photo" if row.upload else cost,
    )
