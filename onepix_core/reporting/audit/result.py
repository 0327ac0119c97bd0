"""What `audit` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from onepix_core.reporting.audit.findings import Finding
from onepix_core.reporting.audit.gate import judged_findings, judged_models
from onepix_core.reporting.spreadsheets import attacks_table
from onepix_core.studies.statistics import fewest_by_image
from onepix_core.studies.study import Study

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class Audit:
    study: Study
    findings: list[Finding]
    """One for each model, threat and optimizer."""
    uploads: list[Finding]
    """The findings of robust attacks: on a sample, or with `robust` on every image."""
    calls: int | None
    """The images that this run sent to models that are functions. None if every model is a network."""
    report: Path
    first_page: str
    """The report's, as HTML."""

    @property
    def rate(self) -> float:
        """The highest share of images fooled; with a defence, through it.

        It is that of the fixed pixels if any were given, and otherwise that by any number of edits. For one count
        of an "auto" audit, see a finding's `within`.
        """
        models = judged_models(self.study)
        return max(finding.fooled.share for finding in judged_findings(self.findings) if finding.model in models)

    def needed(self, model: str) -> dict[str, int | None]:
        """By image, the fewest edits that any "auto" search found for the model with this name; None if none did."""
        rows = (row for finding in self.findings if finding.auto and finding.model == model for row in finding.rows)
        return {row.image: row.needed for row in fewest_by_image(rows)}

    def to_dataframe(self) -> "DataFrame":
        """A row an attack, with the columns of attacks.csv."""
        from pandas import DataFrame

        headings, rows = attacks_table(self.study)
        return DataFrame(rows, columns=headings)

    def __repr__(self) -> str:
        return f"Audit({len(self.study.rows):,} attacks, {self.rate:.0%} fooled, report='{self.report}')"

    def _repr_html_(self) -> str:
        return self.first_page
