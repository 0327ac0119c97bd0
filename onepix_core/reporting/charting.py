"""What every chart starts from."""

from collections.abc import Iterable
from html import escape
from typing import Any

import plotly.graph_objects as go


def blank_figure(across: dict[str, Any], up: dict[str, Any], findings: Iterable[str]) -> go.Figure:
    """`findings` say what it will show, for those who cannot see it."""

    def axis(options: dict[str, Any]) -> dict[str, object]:
        decades = {"dtick": 1, "tickformat": ",~g"} if options.get("type") == "log" else {}
        return {"automargin": True, **decades, **options}

    layout = {
        "xaxis": axis(across),
        "yaxis": axis(up),
        "meta": "; ".join(findings) + ".",
        "dragmode": False,  # so that a finger on the chart scrolls the page
        "height": 360,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
    }
    return go.Figure(layout=layout)


def in_words(figure: go.Figure, title: str = "") -> str:
    return f"A chart{title and ': '}{title}. {figure.layout.meta}"


def as_offline_html(figures: Iterable[go.Figure]) -> list[str]:
    """For a report. The first brings Plotly's script with it."""
    charts = []
    for index, figure in enumerate(figures):
        figure.update_layout(template="simple_white", width=700)
        html = figure.to_html(
            {"staticPlot": True}, include_plotlyjs=not index, full_html=False, div_id=f"chart-{index}"
        )
        charts.append(f'<div role="img" aria-label="{escape(in_words(figure))}">{html}</div>')
    return charts
