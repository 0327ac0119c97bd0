"""An audit's report: one HTML file that needs no network."""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from onepix_core.images.encoding import png_uri
from onepix_core.images.reading import load_image
from onepix_core.models.classifier import Classifier
from onepix_core.reporting import study_charts as charts
from onepix_core.reporting.audit.before_after import before_and_after
from onepix_core.reporting.audit.findings import Finding, accuracy_in_words, findings
from onepix_core.reporting.charting import as_offline_html
from onepix_core.reporting.marks import rate_bar, rings
from onepix_core.reporting.palette import SERIES
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.reporting.wording import percent
from onepix_core.studies.statistics import ranking
from onepix_core.studies.study import Row, Study
from onepix_core.studies.work import RANDOM_TRIALS, Worker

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
    clean, original = finding.study.clean[row.image, row.model], model.resize(load_image(path))
    return {
        "row": row,
        "before": png_uri(original),
        "after": png_uri(row.threat.image(original, row.edits)),
        "rings": rings(row.threat.centres(row.edits), model.input_size),
        "said": f"{clean.label} {percent(clean.confidence)}",
        "says": f"{row.answer} {percent(row.confidence)}",
    }


def _preprocessing(model: Classifier) -> str:
    fit, (height, width) = model.resize, model.input_size
    how = "squashed" if fit.squash else "scaled"
    steps = f"Each picture is {how} ({fit.interpolation}) and its central {fit.crop:.0%} kept, as {width}×{height} RGB"
    if model.spec.mean is None or model.spec.std is None:
        return f"{steps} bytes; the rest is up to the model’s own function."
    mean, std = (", ".join(f"{value:.4g}" for value in values) for values in (model.spec.mean, model.spec.std))
    return f"{steps}, divided by 255 and normalised with mean {mean} and std {std}."
