"""An evaluation as one HTML file that needs no network."""

from onepix_core.colour.figures import Evaluation
from onepix_core.reporting.charting import as_offline_html
from onepix_core.reporting.colour import charts, summary
from onepix_core.reporting.templates import render


def report_html(found: Evaluation) -> str:
    titles, captions, figures = zip(*charts.of_evaluation(found), strict=True)
    return render(
        "colour/report.html",
        title=found.experiment.title,
        sentences=summary.sentences(found),
        table=summary.against_baselines(found),
        charts=zip(titles, captions, as_offline_html(figures), strict=True),
    )
