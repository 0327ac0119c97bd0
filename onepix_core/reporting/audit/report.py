"""An audit's report: one HTML file that needs no network. Its first page is also what a notebook shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import cycle
from pathlib import Path

from onepix_core.arrays import Pixels
from onepix_core.attacks.upload import HANDLINGS, NEEDED_SHARE
from onepix_core.images.collection import Collection
from onepix_core.images.reading import load_image
from onepix_core.models.classifier import Classifier
from onepix_core.reporting import study_charts as charts
from onepix_core.reporting.audit import method
from onepix_core.reporting.audit.before_after import before_and_after
from onepix_core.reporting.audit.comparing import comparisons
from onepix_core.reporting.audit.examples import Example, example_of
from onepix_core.reporting.audit.findings import Finding, accuracy_in_words
from onepix_core.reporting.audit.summary import Summary, short
from onepix_core.reporting.audit.summary_chart import chart_uri
from onepix_core.reporting.charting import as_offline_html
from onepix_core.reporting.marks import rate_bar
from onepix_core.reporting.palette import SERIES
from onepix_core.reporting.spreadsheets import STATUSES
from onepix_core.reporting.templates import render
from onepix_core.studies.study import Row
from onepix_core.studies.work import RANDOM_TRIALS

EXAMPLES = 6
UPLOAD_EXAMPLES = 3
LISTED = 25
CHART_POINTS = 3000


@dataclass(frozen=True)
class Report:
    summary: Summary
    models: Sequence[Classifier]
    images: Collection
    command: str

    def first_page(self) -> str:
        summary, row = self.summary, self.summary.example
        cases = {summary.title_of(case): case for case in summary.cases}
        return render(
            "audit/first_page.html",
            summary=summary,
            study=summary.study,
            cases=cases,
            example=example_of(summary.lead, row, self._original(row)) if row else None,
            chart=chart_uri(cases),
            date=f"{datetime.now():%d %B %Y}".lstrip("0"),
            short=short,
        )

    def whole(self, first_page: str, calls_in_words: Callable[[], str]) -> str:
        """`calls_in_words` is asked last, since replaying attacks against a defence makes calls too."""
        summary, by_name = self.summary, self._models
        study, found = summary.study, summary.findings
        sampled = [] if study.plan.robust else summary.uploads
        auto, fixed = ([each for each in found if each.auto == kind] for kind in (True, False))
        scored = [row for each in fixed if each.shows_confidence for row in each.rows]
        stride = 1 + len(scored) // CHART_POINTS
        figures = {"pixels": charts.success_chart(_series(auto), "pixels")} if len(auto) > len(summary.cases) else {}
        if fixed:
            figures["tries"] = charts.success_chart(_series(fixed), "queries")
        if scored:
            figures["margins"] = charts.margin_chart(study, scored[::stride])
        return render(
            "audit/report.html",
            first_page=first_page,
            study=study,
            findings=found,
            auto=bool(auto),
            sampled=sampled,
            accuracies=[accuracy_in_words(study, name) for name in by_name],
            examples=self._worst(found, EXAMPLES),
            upload_examples=self._worst(sampled, UPLOAD_EXAMPLES),
            defences=list(before_and_after(found, by_name, self._original)),
            comparisons=comparisons(found),
            charts=dict(zip(figures, as_offline_html(figures.values()), strict=True)),
            models=by_name,
            method=method,
            command=self.command,
            time=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
            not_attacked=[clean for clean in study.header.clean if clean.status != "right"],
            strays=self.images.strays,
            statuses=STATUSES,
            stride=stride,
            random_trials=RANDOM_TRIALS,
            handlings=HANDLINGS,
            needed_share=f"{NEEDED_SHARE:.0%}",
            listed=LISTED,
            rate_bar=rate_bar,
            calls=calls_in_words(),
        )

    def _worst(self, found: Sequence[Finding], about: int) -> list[Example]:
        rows = ((each, row) for each in found for row in each.worst(max(2, about // len(found))))
        return [example_of(each, row, self._original(row)) for each, row in rows]

    def _original(self, row: Row) -> Pixels:
        return self._models[row.model].resize(load_image(self._paths[row.image]))

    @cached_property
    def _models(self) -> dict[str, Classifier]:
        return {model.name: model for model in self.models}

    @cached_property
    def _paths(self) -> dict[str, Path]:
        return {subject.name: subject.path for subject in self.images.subjects}


def _series(found: Sequence[Finding]) -> list[charts.Series]:
    return [charts.Series(each.title, each.rows, colour) for each, colour in zip(found, cycle(SERIES), strict=False)]
