"""What a hardening achieved, and what it cost."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from onepix_core.hardening.measuring import AFTER, BEFORE
from onepix_core.hardening.record import Accuracy, Record, Results
from onepix_core.reporting.audit.findings import Finding
from onepix_core.reporting.wording import count
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import Comparison, compare_pixels, fewest_by_image
from onepix_core.studies.study import Study

SIDES = (BEFORE, AFTER)
FEW_PIXELS = (1, 3, 10)


@dataclass(frozen=True)
class Findings:
    record: Record
    pixels: Study
    uploads: Study
    max_loss: float

    @property
    def results(self) -> Results:
        assert self.record.results, "the hardening has finished"
        return self.record.results

    def accuracy(self, side: str) -> Accuracy:
        return self.results.before if side == BEFORE else self.results.after

    @property
    def loss(self) -> float:
        """In points of accuracy. Without labels, every changed answer counts as lost."""
        return round(100 * (self.results.before.right.share - self.results.after.right.share), 6)

    @cached_property
    def comparison(self) -> Comparison:
        """The attack is ahead on an image where the old model needed fewer pixels than the new."""
        return compare_pixels({side: strongest(self.pixels, side).rows for side in SIDES}, BEFORE, AFTER)

    @property
    def proves_more(self) -> bool:
        before, after = self.results.before.proved, self.results.after.proved
        return bool(before and after and after.hits > before.hits)

    @property
    def failures(self) -> list[str]:
        """Why the new weights should not be used as they are."""
        reasons, test = [], self.comparison
        if test.sign <= 0 and not self.proves_more:
            reasons.append(
                f"It got no better, or not by more than chance: it needs more pixels on {test.ahead:,} of the "
                f"{count(test.images, 'image')} attacked, and fewer on {test.behind:,}."
            )
        if self.loss > self.max_loss:
            reasons.append(f"It {self._cost}, which is more than the {self.max_loss:g} allowed.")
        return reasons

    @property
    def headline(self) -> str:
        if failures := self.failures:
            return " ".join(["Not hardened as asked.", *failures])
        before, after = (median_in_words(strongest(self.pixels, side)) for side in SIDES)
        pixels = f"The median pixels needed went from {before} to {after}"
        if proved := self.results.after.proved:
            return f"Hardened: {proved.percent} of the images are right and proved. {pixels}, and it {self._cost}."
        return f"Hardened. {pixels}, and it {self._cost}."

    @property
    def table(self) -> list[tuple[str, str, str]]:
        """Rows of (what, before, after)."""
        right = "Right answers" if self.results.labelled else "Same answer as the old model"
        rows = {right: [_share(self.accuracy(side).right) for side in SIDES]}
        if self.record.certify:
            rows["Right and proved, with the masking on"] = [_share(self.accuracy(side).proved) for side in SIDES]
        rows["Median pixels needed"] = [median_in_words(strongest(self.pixels, side)) for side in SIDES]
        for most in FEW_PIXELS:
            fooled = (strongest(self.pixels, side).within(most) for side in SIDES)
            rows[f"Fooled by {'at most ' * (most > 1)}{count(most, 'pixel')}"] = list(map(_share, fooled))
        rows["Fooled by dots that survive an upload"] = [_share(strongest(self.uploads, side).fooled) for side in SIDES]
        rows["Median dots needed for that"] = [median_in_words(strongest(self.uploads, side)) for side in SIDES]
        return [(name, before, after) for name, (before, after) in rows.items()]

    @property
    def figures(self) -> dict[str, Any]:
        """For `--json`."""

        def of(side: str) -> dict[str, float | None]:
            accuracy = self.accuracy(side)
            return {
                "accuracy": accuracy.right.share,
                "proved": accuracy.proved.share if accuracy.proved else None,
                "median_pixels": median_needed(strongest(self.pixels, side)),
                "upload_rate": strongest(self.uploads, side).fooled.share,
                "median_dots": median_needed(strongest(self.uploads, side)),
            }

        counts = {"held_out": self.results.after.right.total, "attacked": len(self.pixels.images)}
        return {side: of(side) for side in SIDES} | counts | {"steps": self.record.schedule.steps, "loss": self.loss}

    @property
    def _cost(self) -> str:
        if not self.results.labelled:
            return f"changed its answer on {self.loss:.1f} images in 100"
        return f"{'lost' if self.loss > 0 else 'gained'} {abs(self.loss):.1f} points of accuracy"


def strongest(study: Study, side: str) -> Finding:
    """For each image, the search that needed the fewest edits."""
    rows = fewest_by_image(row for row in study.in_order() if row.model == side)
    return Finding(study, side, study.plan.threats[0], "strongest", rows)


def median_needed(finding: Finding) -> int | None:
    return finding.half if finding.rows else None


def median_in_words(finding: Finding) -> str:
    median = median_needed(finding)
    return f"{median:,}" if median else "more than was found" if finding.rows else "not measured"


def _share(rate: Rate | None) -> str:
    return f"{rate.share:.1%} ({rate.counted})" if rate and rate.total else "not measured"
