"""A lab's charts."""

from collections.abc import Callable, Sequence
from html import escape

import plotly.graph_objects as go

from onepix_core.reporting.charting import blank_figure
from onepix_core.reporting.lab.summary import Line
from onepix_core.reporting.palette import FOOLED, HELD, NEUTRAL, SERIES
from onepix_core.reporting.study_charts import MARKERS
from onepix_core.search.threat import Threat
from onepix_core.studies.rates import Rate

PERCENT = {"tickformat": ".0%"}


def trade_off(lines: Sequence[Line], edits: Threat) -> go.Figure:
    """Clean accuracy against images fooled, a mark a model."""
    findings = (f"{line.title}: {line.accuracy.percent} right, {line.fooled(edits).percent} fooled" for line in lines)
    figure = blank_figure({"title": "Clean accuracy", **PERCENT}, {"title": f"Fooled by {edits}", **PERCENT}, findings)
    for index, line in enumerate(lines):
        accuracy, fooled = line.accuracy, line.fooled(edits)
        figure.add_scatter(
            x=[accuracy.share],
            y=[fooled.share],
            error_x=_whiskers([accuracy]),
            error_y=_whiskers([fooled]),
            name=escape(line.title),
            mode="markers",
            marker={
                "color": SERIES[index % len(SERIES)],
                "symbol": MARKERS[index * 8 // 7 % len(MARKERS)],
                "size": 13,
            },
            hovertemplate=f"Fooled on {fooled}",
        )
    return figure.update_layout(height=400 + 10 * len(lines), yaxis_rangemode="tozero")


def rate_bars(lines: Sequence[Line], rate: Callable[[Line], Rate], *, good: bool) -> go.Figure:
    rates = list(map(rate, lines))
    figure = _bars(lines, [each.share for each in rates], HELD if good else FOOLED, ".0%")
    figure.update_traces(error_x=_whiskers(rates), hovertext=list(map(str, rates)), hoverinfo="text")
    return figure.update_xaxes(**PERCENT)


def mean_fitness_bars(lines: Sequence[Line], edits: Threat) -> go.Figure:
    return _bars(lines, [line.fitness(edits) for line in lines], FOOLED, ".2f")


def _bars(lines: Sequence[Line], values: Sequence[float], colour: str, form: str) -> go.Figure:
    findings = (f"{line.title}: {value:{form}}" for line, value in zip(lines, values, strict=True))
    figure = blank_figure({}, {"autorange": "reversed"}, findings)
    figure.add_bar(x=values, y=[escape(line.title) for line in lines], orientation="h", marker_color=colour)
    return figure.update_layout(height=70 + 26 * len(lines), xaxis_range=[0, 1.02])


def _whiskers(rates: Sequence[Rate]) -> dict[str, object]:
    above, below = [rate.interval[1] - rate.share for rate in rates], [rate.share - rate.interval[0] for rate in rates]
    return {"array": above, "arrayminus": below, "thickness": 1, "width": 2, "color": NEUTRAL}
