"""What a defence changed in an audit: its cost on clean images, and its worth against two kinds of attacker."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from onepix_core.arrays import Pixels
from onepix_core.models.classifier import Classifier
from onepix_core.reporting.audit.comparing import pixels_in_words
from onepix_core.reporting.audit.findings import Finding
from onepix_core.reporting.comparisons import FOOLED_MORE, comparison_in_words
from onepix_core.reporting.defences import description
from onepix_core.studies.rates import Rate
from onepix_core.studies.replay import replay
from onepix_core.studies.statistics import compare, compare_pixels
from onepix_core.studies.study import Row


@dataclass(frozen=True)
class BeforeAfter:
    before: Finding
    after: Finding
    description: str
    replayed: Rate | None
    """None for robust attacks, which are judged on handled copies."""
    flagged: Rate | None
    false_alarms: Rate | None

    @property
    def comparison(self) -> str:
        groups = {finding.model: finding.rows for finding in (self.before, self.after)}
        if self.after.auto:
            return pixels_in_words(compare_pixels(groups, self.before.model, self.after.model))
        return comparison_in_words(compare(groups, self.before.model, self.after.model), FOOLED_MORE)


def before_and_after(
    found: Sequence[Finding], models: Mapping[str, Classifier], original: Callable[[Row], Pixels]
) -> Iterator[BeforeAfter]:
    by_case = {(finding.model, finding.threat, finding.optimizer): finding for finding in found}
    for after in found:
        model, study = models[after.model], after.study
        if model.spec.defence and (before := by_case.get((model.undefended.name, after.threat, after.optimizer))):
            right, robust = {row.image for row in after.rows}, study.plan.robust
            replayed, flagged = (None, None) if robust else replay(model, study, before.rows, original, right)
            alarms = [clean.status == "rejected" for clean in study.header.clean if clean.model == model.name]
            false_alarms = Rate(sum(alarms), len(alarms)) if study.plan.model(model.name).censored else None
            yield BeforeAfter(before, after, description(model.spec.defence), replayed, flagged, false_alarms)
