"""A robust attack's handled copies, and the two kinds of attack side by side, in the pages' words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from onepix_core.attacks.result import Result
from onepix_core.attacks.upload import HandledCopy, Upload
from onepix_core.models.answers import FLAGGED, REJECTED
from onepix_core.reporting.handling import area_changed, survivors
from onepix_core.reporting.wording import count

if TYPE_CHECKING:
    from onepix_core.explain.carry_over import TwoKinds


def copy_answer(result: Result, copy: HandledCopy) -> str:
    """As "✗ toaster". The mark repeats the colour."""
    answer = FLAGGED if copy.answer == REJECTED else result.labels[copy.answer]
    return f"{'✗' if copy.fooled else '✓' if copy.answer in (REJECTED, result.goal.true_class) else '?'} {answer}"


def copies_summary(result: Result, upload: Upload) -> str:
    height, width = upload.photo_size
    works = "fool it" if result.goal.target is None else "get the target answer"
    words = f"Changed: {area_changed(upload)}, which is {width:,}×{height:,} px."
    if upload.copies:
        words += f" Trimmed, shrunk and saved again, {survivors(upload)} ({upload.survival:.0%}) {works}."
    if upload.left_out:
        words += f" Left out: {count(upload.left_out, 'handling')} that the clean photo fails too."
    return words


def held_by_run_file(result: Result) -> str:
    height, width = result.original.shape[:2]
    copies = ", and small pictures of its handled copies" if result.upload else ""
    return (
        f"A run file holds your picture as the model sees it, at {width}×{height} pixels{copies}. "
        "It holds nothing larger, and no location or other metadata."
    )


def two_kinds_summary(both: "TwoKinds") -> str:
    if not both.robust_copies:
        return "Handling alone makes the model wrong about this picture, so survival cannot be measured"
    plain, robust = (sum(copy.fooled for copy in copies) for copies in (both.plain_copies, both.robust_copies))
    return f"Exact pixels survive {plain} of {len(both.robust_copies)} uploads, and the dots survive {robust}"


def kind_in_words(result: Result, copies: Sequence[HandledCopy]) -> tuple[str, str]:
    """The kind of attack, and what this one did."""
    edits = result.threat._replace(pixels=len(result.edits))
    unhandled = "fooled" if result.goal.margins(result.attacked) > 0 else "not fooled"
    finding = f"{edits}; {unhandled} before handling, {sum(copy.fooled for copy in copies)} of {len(copies)} after"
    return "Built to survive" if result.settings.robust else "Exact pixels", finding
