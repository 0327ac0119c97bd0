"""A lab's charts."""

from collections.abc import Callable, Sequence
from html import escape
from statistics import fmean

import plotly.graph_objects as go

from onepix_core.reporting.charting import blank_figure
from onepix_core.reporting.lab.summary import lab_title
from onepix_core.reporting.palette import FOOLED, HELD, NEUTRAL, SERIES
from onepix_core.reporting.study_charts import MARKERS
from onepix_core.search.threat import Threat
from onepix_core.studies.lab.results import LabModel
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import final_fitness

PERCENT = {"tickformat": ".0%"}


def trade_off(models: Sequence[LabModel], threat: Threat) -> go.Figure:
    """Clean accuracy against images fooled, a mark a model."""
    findings = (f"{lab_title(m.name)}: {m.accuracy.percent} right, {m.fooled(threat).percent} fooled" for m in models)
    figure = blank_figure({"title": "Clean accuracy", **PERCENT}, {"title": f"Fooled by {threat}", **PERCENT}, findings)
    for index, model in enumerate(models):
        accuracy, fooled = model.accuracy, model.fooled(threat)
        figure.add_scatter(
            x=[accuracy.share],
            y=[fooled.share],
            error_x=_whiskers([accuracy]),
            error_y=_whiskers([fooled]),
            name=escape(lab_title(model.name)),
            mode="markers",
            marker={
                "color": SERIES[index % len(SERIES)],
                "symbol": MARKERS[index * 8 // 7 % len(MARKERS)],
                "size": 13,
            },
            hovertemplate=f"Fooled on {fooled}",
        )
    return figure.update_layout(height=400 + 10 * len(models), yaxis_rangemode="tozero")


def rate_bars(models: Sequence[LabModel], rate: Callable[[LabModel], Rate], *, good: bool) -> go.Figure:
    rates = list(map(rate, models))
    figure = _bars(models, [each.share for each in rates], HELD if good else FOOLED, ".0%")
    figure.update_traces(error_x=_whiskers(rates), hovertext=list(map(str, rates)), hoverinfo="text")
    return figure.update_xaxes(**PERCENT)


def mean_fitness_bars(models: Sequence[LabModel], threat: Threat) -> go.Figure:
    return _bars(models, [fmean(map(final_fitness, model.scores(threat))) for model in models], FOOLED, ".2f")


def _bars(models: Sequence[LabModel], values: Sequence[float], colour: str, form: str) -> go.Figure:
    findings = (f"{lab_title(model.name)}: {value:{form}}" for model, value in zip(models, values, strict=True))
    figure = blank_figure({}, {"autorange": "reversed"}, findings)
    figure.add_bar(
        x=values, y=[escape(lab_title(model.name)) for model in models], orientation="h", marker_color=colour
    )
    return figure.update_layout(height=70 + 26 * len(models), xaxis_range=[0, 1.02])


def _whiskers(rates: Sequence[Rate]) -> dict[str, object]:
    above, below = [rate.interval[1] - rate.share for rate in rates], [rate.share - rate.interval[0] for rate in rates]
    return {"array": above, "arrayminus": below, "thickness": 1, "width": 2, "color": NEUTRAL}
