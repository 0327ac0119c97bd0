"""The one chart of an audit's first page. It is an SVG picture, so that it prints and shows in a notebook."""

import base64
import io
import warnings
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from onepix_core.reporting.audit.findings import Finding
from onepix_core.reporting.palette import NEUTRAL, SERIES
from onepix_core.studies.statistics import success_curve

DASHES = ("-", "--", "-.", ":")
COUNTS = (1, 3, 10, 30, 100, 300, 1000)
_STYLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9, "text.parse_math": False}


def chart_uri(cases: dict[str, Finding]) -> str:
    """`cases` are by their titles, and either all seek the fewest pixels or none does."""
    drawn = io.BytesIO()
    with rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # the browser has the letters that it lacks
        figure = Figure(figsize=(3.9, 2.35))
        axes = figure.add_axes((0.18, 0.19, 0.77, 0.78))
        axes.spines[["top", "right"]].set_visible(False)
        (_curves if all(case.auto for case in cases.values()) else _bars)(axes, cases)
        figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return f"data:image/svg+xml;base64,{base64.b64encode(drawn.getvalue()).decode()}"


def _curves(axes: Axes, cases: dict[str, Finding]) -> None:
    most = max(max(case.steps).pixels for case in cases.values())
    end = next(each for each in COUNTS[2:] if each >= most)
    lines = []
    for case, colour, dash in zip(cases.values(), SERIES, DASHES, strict=False):
        curve = success_curve(case.rows, "pixels")
        edits, rates = zip(*curve, (end, curve[-1][1]), strict=True)
        low, high, share = np.transpose([(*rate.interval, rate.share) for rate in rates])
        axes.fill_between(edits, low, high, step="post", color=colour, alpha=0.12, linewidth=0)
        lines += axes.step(edits, share, dash, where="post", color=colour, linewidth=2, clip_on=False)
    kinds = {"dots" if c.threat.robust else "pixels" if c.threat.size == 1 else "squares" for c in cases.values()}
    kind = " or ".join(sorted(kinds)).capitalize()
    axes.set(xscale="log", xlim=(1, end), ylim=(0, 1), xlabel=f"{kind} changed, at most", ylabel="Images fooled")
    ticks = [each for each in COUNTS if each <= end]
    axes.set_xticks(ticks, [f"{each:,}" for each in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="#e4e6ea")
    if len(cases) > 1:
        axes.legend(lines, list(cases), fontsize=7.5, framealpha=0.85, edgecolor="none")


def _bars(axes: Axes, cases: dict[str, Finding]) -> None:
    rates = [(title, case.fooled, colour) for (title, case), colour in zip(cases.items(), SERIES, strict=False)]
    if len(cases) == 1:
        (case,) = cases.values()
        rates = [
            (f"{case.threat}, chosen", case.fooled, SERIES[0]),
            (f"{case.threat}, at random", case.by_chance, NEUTRAL),
        ]
    for place, (title, rate, colour) in enumerate(rates):
        axes.barh(place, rate.share, height=0.4, color=colour)
        axes.hlines(place, *rate.interval, color="black", linewidth=1)
        axes.text(0.01, place - 0.24, f"{rate.percent}: {title}", va="bottom", fontsize=8)
    axes.set_position((0.04, 0.19, 0.9, 0.78))  # there are no labels at its side
    axes.set(xlim=(0, 1), ylim=(len(rates) - 0.6, -0.7), yticks=[], xlabel="Images fooled")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
