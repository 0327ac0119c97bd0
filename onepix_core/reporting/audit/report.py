"""An audit's report: one HTML file that needs no network."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from onepix_core.arrays import Pixels
from onepix_core.images.collection import Collection
from onepix_core.images.encoding import png_uri
from onepix_core.images.reading import load_image
from onepix_core.models.classifier import Classifier
from onepix_core.reporting import study_charts as charts
from onepix_core.reporting.audit.before_after import before_and_after
from onepix_core.reporting.audit.comparing import comparisons
from onepix_core.reporting.audit.findings import Finding, accuracy_in_words, findings
from onepix_core.reporting.charting import as_offline_html
from onepix_core.reporting.marks import rate_bar, rings
from onepix_core.reporting.palette import SERIES
from onepix_core.reporting.spreadsheets import STATUSES
from onepix_core.reporting.templates import render
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.reporting.wording import count, percent
from onepix_core.search.threat import Threat
from onepix_core.studies.study import Row, Study
from onepix_core.studies.work import RANDOM_TRIALS

EXAMPLES = 6
LISTED = 25
CHART_POINTS = 3000


def report_html(study: Study, models: Sequence[Classifier], images: Collection) -> str:
    found, by_name = findings(study), {model.name: model for model in models}
    paths = {subject.name: subject.path for subject in images.subjects}

    def original(row: Row) -> Pixels:
        return by_name[row.model].resize(load_image(paths[row.image]))

    auto, fixed = ([each for each in found if each.auto == kind] for kind in (True, False))
    rows = [row for each in fixed for row in each.rows]
    stride = 1 + len(rows) // CHART_POINTS
    figures = {"pixels": charts.success_chart(_series(auto), "pixels")} if auto else {}
    if fixed:
        figures["tries"] = charts.success_chart(_series(fixed), "queries")
        figures["margins"] = charts.margin_chart(study, rows[::stride])
    return render(
        "audit/report.html",
        study=study,
        findings=found,
        accuracies=[accuracy_in_words(study, name) for name in by_name],
        examples=[
            _example(study, row, original(row)) for each in found for row in each.worst(max(2, EXAMPLES // len(found)))
        ],
        defences=list(before_and_after(found, by_name, original)),
        comparisons=comparisons(found),
        charts=dict(zip(figures, as_offline_html(figures.values()), strict=True)),
        preprocessing={name: _preprocessing(model) for name, model in by_name.items()},
        classes={name: model.labels for name, model in by_name.items()},
        not_attacked=[clean for clean in study.header.clean if clean.status != "right"],
        strays=images.strays,
        statuses=STATUSES,
        stride=stride,
        attacker_note=ATTACKER_NOTE,
        random_trials=RANDOM_TRIALS,
        listed=LISTED,
        rate_bar=rate_bar,
    )


def _series(found: Sequence[Finding]) -> list[charts.Series]:
    return [charts.Series(each.title, each.rows, colour) for each, colour in zip(found, cycle(SERIES), strict=False)]


def _example(study: Study, row: Row, original: Pixels) -> dict[str, Any]:
    clean = study.clean[row.image, row.model]
    return {
        "row": row,
        "before": png_uri(original),
        "after": png_uri(row.threat.image(original, row.edits)),
        "rings": rings(row.threat.centres(row.edits), original.shape, row.threat.size),
        "cost": Threat(row.needed, row.size) if row.needed else count(row.tries, "try", "tries"),
        "said": f"{clean.label} {percent(clean.confidence)}",
        "says": f"{row.answer} {percent(row.confidence)}",
    }


def _preprocessing(model: Classifier) -> str:
    (height, width), crop = model.input_size, model.resize.crop
    how = "squashed" if model.resize.squash else "scaled"
    how += f" ({model.resize.interpolation})"
    steps = f"Each picture is {how} and its central {crop:.0%} kept, as {width}×{height} RGB"
    if model.spec.mean is None or model.spec.std is None:
        return f"{steps} bytes; the rest is up to the model’s own function."
    mean, std = (", ".join(f"{value:.4g}" for value in values) for values in (model.spec.mean, model.spec.std))
    return f"{steps}, divided by 255 and normalised with mean {mean} and std {std}."
