"""Models compared by the pixels that it took to fool them."""

from collections.abc import Sequence
from html import escape

import plotly.graph_objects as go

from onepix_core.reporting.charting import blank_figure
from onepix_core.reporting.names import model_title
from onepix_core.reporting.palette import SERIES
from onepix_core.reporting.study_charts import MARKERS, Series
from onepix_core.studies.statistics import cost_of_half, grouped
from onepix_core.studies.study import Row, Study

FEWER_PIXELS = "falls to fewer pixels than"


def median_pixels(rows: Sequence[Row]) -> str:
    """Failures count as the highest, so there is no median if half of the attacks failed."""
    half = cost_of_half(rows, "pixels")
    return f"{half:,}" if half else "not reached"


def model_series(study: Study) -> list[Series]:
    groups = grouped(study.in_order(), lambda row: row.model)
    return [Series(model_title(name), groups[name], SERIES[index % len(SERIES)]) for index, name in enumerate(groups)]


def pixels_by_margin(study: Study) -> go.Figure:
    series = model_series(study)
    findings = (f"{each.title}: median {median_pixels(each.rows)}" for each in series)
    across = {"title": "Clean margin: the answer’s lead, in logits"}
    figure = blank_figure(across, {"title": "Pixels needed", "type": "log"}, findings)
    for index, each in enumerate(series):
        fooled = [row for row in each.rows if row.success]
        figure.add_scatter(
            x=[study.clean[row.image, row.model].lead for row in fooled],
            y=[row.needed for row in fooled],
            text=[escape(row.image) for row in fooled],
            name=each.name,
            mode="markers",
            marker={"color": each.colour, "symbol": MARKERS[index % len(MARKERS)], "size": 7, "opacity": 0.8},
            hovertemplate="%{text}: %{y}",
        )
    return figure
