"""An evaluation as one HTML file that needs no network."""

from jinja2 import Environment, PackageLoader

from onepix_core.colour.figures import Evaluation
from onepix_core.reporting.charting import as_offline_html
from onepix_core.reporting.colour import charts, summary


def report_html(found: Evaluation) -> str:
    titles, captions, figures = zip(*charts.of_evaluation(found), strict=True)
    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("report.html")
    return template.render(
        title=found.experiment.title,
        sentences=summary.sentences(found),
        table=summary.against_baselines(found),
        charts=zip(titles, captions, as_offline_html(figures), strict=True),
    )
