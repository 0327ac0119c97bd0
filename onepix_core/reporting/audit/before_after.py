"""What a defence changed in an audit: its cost on clean images, and its worth against two kinds of attacker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from onepix_core.images.reading import load_image
from onepix_core.models.answers import FLAGGED
from onepix_core.models.classifier import Classifier
from onepix_core.reporting.audit.findings import Finding
from onepix_core.reporting.defences import description
from onepix_core.studies.rates import Rate
from onepix_core.studies.replay import replay
from onepix_core.studies.statistics import compare
from onepix_core.studies.work import Worker


@dataclass(frozen=True)
class BeforeAfter:
    before: Finding
    after: Finding
    description: str
    replayed: Rate
    flagged: Rate | None
    false_alarms: Rate | None

    @property
    def comparison(self) -> str:
        groups = {finding.model: finding.rows for finding in (self.before, self.after)}
        return compare(groups, self.before.model, self.after.model).in_words("is fooled more often than")


def before_and_after(found: Sequence[Finding], worker: Worker, paths: Mapping[str, Path]) -> list[BeforeAfter]:
    by_case = {(finding.model, finding.setting, finding.optimizer): finding for finding in found}
    pairs = []
    for after in found:
        model = worker.models[after.model]
        if model.spec.defence and (before := by_case.get((model.undefended.name, after.setting, after.optimizer))):
            pairs.append(_pair(before, after, model, worker.target_of(model), paths))
    return pairs


def _pair(
    before: Finding, after: Finding, model: Classifier, target: int | None, paths: Mapping[str, Path]
) -> BeforeAfter:
    assert model.spec.defence
    study, right = after.study, {row.image for row in after.rows}
    replayed, flagged = replay(
        model, study, before.rows, lambda name: model.resize(load_image(paths[name])), right, target
    )
    alarms = [clean.answer == FLAGGED for clean in study.header.clean if clean.model == model.name]
    false_alarms = Rate(sum(alarms), len(alarms)) if flagged else None
    return BeforeAfter(before, after, description(model.spec.defence), replayed, flagged, false_alarms)
