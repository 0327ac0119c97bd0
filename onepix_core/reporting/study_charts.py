"""A study's charts, for the pages and for the audit's report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from statistics import median

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from onepix_core.reporting.charting import blank_figure
from onepix_core.reporting.names import model_title
from onepix_core.reporting.palette import FOOLED, HELD
from onepix_core.studies.statistics import (
    Cost,
    by_image,
    cost_of_half,
    grouped,
    relative_confidence,
    success_curve,
    success_rate,
)
from onepix_core.studies.study import Row, Study

MARKERS = ("circle", "square", "diamond", "triangle-up", "x", "cross", "star")
PATTERNS = ("", "/", ".", "x", "\\", "-", "+")
THREAT_COLOURS = ("#b9a3e3", "#8f6fd0", "#5e3aa8")
CURVE_POINTS = 300
UNITS = {"queries": "tries", "seconds": "seconds", "pixels": "edits"}


@dataclass(frozen=True)
class Series:
    title: str
    rows: list[Row]
    colour: str
    dashed: bool = False

    @property
    def name(self) -> str:
        return escape(self.title, quote=False)  # Plotly reads tags and links in its text


def success_chart(series: Sequence[Series], cost: Cost) -> go.Figure:
    across: dict[str, object] = {"title": f"{UNITS[cost].capitalize()} an image", "type": "log"}
    if cost == "pixels":
        across["title"] = "Pixels allowed" if series[0].rows[0].size == 1 else "Squares allowed"
        across["tickvals"] = [step * 10**power for power in range(4) for step in (1, 2, 3, 5)]
    up = {"title": "Images fooled", "tickformat": ".0%", "rangemode": "tozero"}
    figure = blank_figure(across, up, (_success_in_words(each, cost) for each in series))
    for index, each in enumerate(series):
        curve = success_curve(each.rows, cost)
        spent, rates = zip(*curve[:: math.ceil(len(curve) / CURVE_POINTS)], curve[-1], strict=True)
        # Plotly checks a list value by value, and an array at once.
        low, high, share = np.transpose([(*rate.interval, rate.share) for rate in rates])
        common = {"x": np.array(spent), "legendgroup": each.name, "line_shape": "hv"}
        band = {"mode": "lines", "line_width": 0, "showlegend": False, "hoverinfo": "skip"}
        shade = "rgba({}, {}, {}, 0.1)".format(*hex_to_rgb(each.colour))
        figure.add_scatter(y=low, **common, **band)
        figure.add_scatter(y=high, fill="tonexty", fillcolor=shade, **common, **band)
        figure.add_scatter(
            y=share,
            name=each.name,
            mode="lines+markers",
            line={"color": each.colour, "width": 2.5, "dash": "dash" if each.dashed else "solid"},
            marker={"symbol": MARKERS[index % len(MARKERS)], "size": 9, "maxdisplayed": 4},
            text=np.array(list(map(str, rates))),
            hovertemplate="%{text} within %{x}",
            **common,
        )
    return figure


def _success_in_words(series: Series, cost: Cost) -> str:
    words = f"{series.title} fools {success_rate(series.rows).counted} images"
    if half := cost_of_half(series.rows, cost):
        words += f", and half within {half:,} {UNITS[cost]}"
    return words


def fitness_bars(series: Sequence[Series], images: Sequence[str]) -> go.Figure:
    rates = {each.title: success_rate(row for row in each.rows if row.image in images) for each in series}
    findings = (f"{title} fools {rate.counted} images shown" for title, rate in rates.items())
    figure = blank_figure({"title": "Image", "type": "category"}, {"title": "Final fitness", "type": "log"}, findings)
    for index, each in enumerate(series):
        margins = by_image(each.rows, lambda row: row.margin)
        figure.add_bar(
            x=[escape(image) for image in images],
            y=[math.exp(min(margins[image], 100)) for image in images],
            name=each.name,
            marker=_bar_style(each.colour, index),
        )
    return _with_line_at_one(figure)


def confidence_bars(rows: Sequence[Row]) -> go.Figure:
    cases = grouped(rows, lambda row: f"{model_title(row.model)}, {row.threat}")
    findings = (f"{case}: median {relative_confidence(group)[1]:,.1f}" for case, group in cases.items())
    figure = blank_figure({}, {"title": "True class ÷ best wrong class", "type": "log"}, findings)
    for index, (threat, group) in enumerate(grouped(rows, lambda row: row.threat).items()):
        models = grouped(group, lambda row: escape(model_title(row.model)))
        means, medians = zip(*map(relative_confidence, models.values()), strict=True)
        common = {"x": list(models), "offsetgroup": str(index)}
        figure.add_bar(y=means, name=f"{threat}, mean", marker=_bar_style(THREAT_COLOURS[index], index), **common)
        diamond = {"symbol": "diamond", "size": 11, "color": "white", "line": {"color": "black", "width": 2}}
        figure.add_scatter(y=medians, name="median", mode="markers", marker=diamond, showlegend=not index, **common)
    return _with_line_at_one(figure.update_layout(scattermode="group"))


def margin_chart(study: Study, rows: Sequence[Row]) -> go.Figure:
    def lead(row: Row) -> float:
        return study.clean[row.image, row.model].lead

    findings = (
        f"{outcome}: {len(group):,}, with a median clean margin of {median(map(lead, group)):.1f}"
        for outcome, group in grouped(rows, lambda row: "Fooled" if row.success else "Not fooled").items()
    )
    across = {"title": "Clean margin: the true class’s lead, in logits"}
    figure = blank_figure(across, {"title": "Final fitness", "type": "log"}, findings)
    for success, name, colour, symbol in ((False, "Not fooled", HELD, "circle-open"), (True, "Fooled", FOOLED, "x")):
        group = [row for row in rows if row.success == success]
        figure.add_scatter(
            x=list(map(lead, group)),
            y=[math.exp(min(row.margin, 100)) for row in group],
            text=[escape(f"{row.image}, {model_title(row.model)}, {row.threat}") for row in group],
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 7, "opacity": 0.75},
            hovertemplate="%{text}",
        )
    return _with_line_at_one(figure)


def _bar_style(colour: str, index: int) -> dict[str, object]:
    pattern = {"shape": PATTERNS[index % len(PATTERNS)], "size": 6, "fillmode": "overlay", "fgcolor": "white"}
    return {"color": colour, "pattern": pattern | {"solidity": 0.15, "fgopacity": 0.7}}


def _with_line_at_one(figure: go.Figure) -> go.Figure:
    line = {"dash": "dash", "color": "grey", "width": 1.5}
    return figure.add_shape(type="line", xref="paper", x0=0, x1=1, y0=1, y1=1, line=line)
