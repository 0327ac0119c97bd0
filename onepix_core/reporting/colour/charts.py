"""The colour study's charts, for the page and for the report."""

import numpy as np
import plotly.graph_objects as go

from onepix_core.arrays import Floats
from onepix_core.colour import figures
from onepix_core.colour.figures import Evaluation
from onepix_core.colour.lab_space import to_hex
from onepix_core.colour.schemes import Scheme
from onepix_core.reporting.charting import blank_figure
from onepix_core.reporting.palette import NEUTRAL, SERIES
from onepix_core.search.space import COLOUR_NAMES

LINES = {
    figures.NETWORK: {"color": SERIES[0]},
    figures.MEDIAN: {"color": SERIES[1], "dash": "dash"},
    figures.MEAN: {"color": SERIES[2], "dash": "dot"},
    figures.COMMONEST: {"color": NEUTRAL, "dash": "dashdot"},
}
FAINTEST = 0.02


def of_evaluation(found: Evaluation) -> list[tuple[str, str, go.Figure]]:
    """(title, how to read it, chart)."""
    nearer = "Nearer the top left is better."
    return [
        ("Colour error", "Distance from the true colour; further left is better.", _errors(found)),
        (
            "Confusions",
            f"Rows: the true RGB-8 class. Columns: classes scored above {figures.THRESHOLD}.",
            _confusion(found),
        ),
        ("ROC curves", f"Pooled over classes. {nearer}", _curves(found.roc)),
        ("ROC curves with a floor", f"Scores below {figures.FLOOR:g} count as zero. {nearer}", _curves(found.floored)),
        ("Spread of the labels", "Soft labels reach classes that no training car is in.", _spread(found)),
    ]


def scores_over_the_space(scheme: Scheme, scores: Floats) -> go.Figure:
    """Two views of the colour space: from above, and from the side."""
    shown = np.flatnonzero(scores >= min(FAINTEST, scores.max()))
    shown = shown[np.argsort(-scores[shown])]
    centres = scheme.centres[shown]
    finding = f"The highest of {len(shown)} dots is {to_hex(centres[0])}, with a score of {scores.max():.2f}"
    figure = blank_figure({"title": "green ← a → red", "range": [-100, 100]}, {"title": "blue ← b → yellow"}, [finding])
    edge = {"color": NEUTRAL, "width": 1}
    marker = {"color": list(map(to_hex, centres)), "size": 6 + 34 * np.sqrt(scores[shown]), "line": edge, "opacity": 1}
    common = {"mode": "markers", "marker": marker, "hovertext": [f"score {s:.2f}" for s in scores[shown]]}
    figure.add_scatter(x=centres[:, 1], y=centres[:, 2], **common)
    figure.add_scatter(x=np.hypot(centres[:, 1], centres[:, 2]), y=centres[:, 0], xaxis="x2", yaxis="y2", **common)
    return figure.update_layout(
        showlegend=False,
        height=270,
        xaxis_domain=[0, 0.47],
        yaxis_range=[-115, 115],
        xaxis2={"title": "grey ← chroma → vivid", "domain": [0.53, 1], "range": [-15, 130]},
        yaxis2={"title": "lightness", "anchor": "x2", "side": "right", "automargin": True, "range": [-5, 105]},
    )


def _curves(rocs: dict[str, figures.Roc]) -> go.Figure:
    figure = blank_figure(
        {"title": "False positives", "tickformat": ".0%"},
        {"title": "True positives", "tickformat": ".0%"},
        (f"{name}: area {roc.pooled:.3f}" for name, roc in rocs.items()),
    )
    for name, roc in rocs.items():
        false, true = zip(*roc.curve, strict=True)
        figure.add_scatter(x=false, y=true, name=f"{name}: {roc.pooled:.3f}", mode="lines", line=LINES[name])
    return figure


def _errors(found: Evaluation) -> go.Figure:
    names = (figures.NETWORK, figures.MEDIAN, figures.MEAN)
    labels = {name: f"{name}: median error {found.errors[name].median:.1f}" for name in names}
    figure = blank_figure({"title": "Error in CIELAB; the last bin takes the rest"}, {"title": "Cars"}, labels.values())
    for name, label in labels.items():
        heights = [*found.errors[name].histogram, 0]
        figure.add_scatter(
            x=list(figures.ERROR_BINS), y=heights, name=label, mode="lines", line=LINES[name] | {"shape": "hv"}
        )
    return figure


def _confusion(found: Evaluation) -> go.Figure:
    counts = np.array(found.confusion)
    findings = (
        f"{name}: {counts[row, row]} right of {counts[row].sum()} answers" for row, name in enumerate(COLOUR_NAMES)
    )
    figure = blank_figure({}, {"autorange": "reversed"}, findings)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    look = {"texttemplate": "%{text}", "colorscale": "Purples", "showscale": False, "hoverinfo": "skip"}
    return figure.add_heatmap(z=shares, x=[*COLOUR_NAMES, "none"], y=COLOUR_NAMES, text=counts, **look)


def _spread(found: Evaluation) -> go.Figure:
    finding = f"The labels reach {np.count_nonzero(found.spread)} of {len(found.spread)} classes"
    figure = blank_figure(
        {"title": "Classes, the fullest first"}, {"title": "Total of the labels", "type": "log"}, [finding]
    )
    return figure.add_scatter(
        y=[total or None for total in found.spread], mode="lines", fill="tozeroy", line=LINES[figures.NETWORK]
    )
