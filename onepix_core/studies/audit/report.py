"""An audit's report: one HTML file that needs no network."""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from onepix_core.charting import as_offline_html
from onepix_core.html_marks import rate_bar, rings
from onepix_core.images.encoding import png_uri
from onepix_core.images.reading import load_image
from onepix_core.models.classifier import Classifier
from onepix_core.palette import SERIES
from onepix_core.scoring.edits import with_edits
from onepix_core.search.verdict import ATTACKER_NOTE
from onepix_core.studies import charts
from onepix_core.studies.audit.before_after import before_and_after
from onepix_core.studies.audit.findings import Finding, accuracy_in_words, findings
from onepix_core.studies.statistics import ranking
from onepix_core.studies.study import Row, Study
from onepix_core.studies.work import RANDOM_TRIALS, Worker
from onepix_core.wording import percent

EXAMPLES = 6
LISTED = 25
CHART_POINTS = 3000


def report_html(study: Study, worker: Worker, paths: Mapping[str, Path], strays: int) -> str:
    found, models = findings(study), worker.models
    groups = {finding.title: finding.rows for finding in found}
    series = [charts.Series(*group, colour) for group, colour in zip(groups.items(), cycle(SERIES), strict=False)]
    stride = 1 + len(study.rows) // CHART_POINTS
    figures = [charts.success_chart(series, "queries"), charts.margin_chart(study, study.in_order()[::stride])]
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("report.html").render(
        study=study,
        findings=found,
        accuracies=[accuracy_in_words(study, name) for name in models],
        examples=[
            _example(finding, row, models[row.model], paths[row.image])
            for finding in found
            for row in finding.worst(max(2, EXAMPLES // len(found)))
        ],
        defences=before_and_after(found, worker, paths),
        comparisons=ranking(groups)[1],
        charts=as_offline_html(figures),
        preprocessing={name: _preprocessing(model) for name, model in models.items()},
        classes={name: model.labels for name, model in models.items()},
        not_attacked=[clean for clean in study.header.clean if clean.status != "right"],
        strays=strays,
        stride=stride,
        attacker_note=ATTACKER_NOTE,
        random_trials=RANDOM_TRIALS,
        listed=LISTED,
        rate_bar=rate_bar,
    )


def _example(finding: Finding, row: Row, model: Classifier, path: Path) -> dict[str, Any]:
    clean, original = finding.study.clean[row.image, row.model], model.fit(load_image(path))
    return {
        "row": row,
        "before": png_uri(original),
        "after": png_uri(with_edits(original, row.edits, row.size)),
        "rings": rings(row.edits, row.size, model.input_size),
        "said": f"{clean.label} {percent(clean.confidence)}",
        "says": f"{row.answer} {percent(row.confidence)}",
    }


def _preprocessing(model: Classifier) -> str:
    fit, (height, width) = model.fit, model.input_size
    how = "squashed" if fit.squash else "scaled"
    steps = f"Each picture is {how} ({fit.interpolation}) and its central {fit.crop:.0%} kept, as {width}×{height} RGB"
    if model.normalisation is None:
        return f"{steps} bytes; the rest is up to the model’s own function."
    mean, std = (", ".join(f"{value:.4g}" for value in values) for values in model.normalisation)
    return f"{steps}, divided by 255 and normalised with mean {mean} and std {std}."
