"""The models by the pixels that it took to fool them."""

import streamlit as st

from onepix_core.reporting.comparisons import comparison_in_words, lead_in_words
from onepix_core.reporting.names import model_title
from onepix_core.reporting.pixels_needed import FEWER_PIXELS, median_pixels, model_series, pixels_by_margin
from onepix_core.reporting.study_charts import success_chart
from onepix_core.studies.claims import ranking_by_pixels
from onepix_core.studies.statistics import grouped, success_rate
from onepix_core.studies.study import Row, Study
from onepix_core.ui.architectures.fixed_pixels import INPUT_SIZE, input_size
from onepix_core.ui.parts.charts import show_charts
from onepix_core.ui.parts.heat_map import show_heat_map
from onepix_core.ui.parts.tables import Cell, show_table

UPPER_BOUNDS = "Each count is the fewest that this short search found. A longer one, as on Attack, often finds fewer."


def show_pixels_needed(study: Study) -> None:
    groups = grouped(study.in_order(), lambda row: row.model)
    order, pairs = ranking_by_pixels(groups)
    lines: list[list[Cell]] = [
        [
            model_title(name),
            median_pixels(groups[name]),
            _spread(groups[name]),
            success_rate(groups[name]),
            input_size(study.plan.model(name)),
        ]
        for name in order
    ]
    show_table(["Model", "Median pixels", "Easiest to hardest", "Photos fooled, and 95% interval", INPUT_SIZE], lines)
    show_heat_map(study, "architectures")
    st.caption(f"{UPPER_BOUNDS} {lead_in_words(order[0], pairs, FEWER_PIXELS, model_title)}")
    curves = success_chart(model_series(study), "pixels")
    show_charts(
        ("Photos fooled against pixels allowed", "Further right held better; bands are 95% intervals.", curves),
        ("Clean margin against pixels needed", "One mark for each attack that succeeded.", pixels_by_margin(study)),
    )
    if pairs:
        with st.expander("Every pair of models, compared on the same photos"):
            st.markdown("\n".join(f"- {comparison_in_words(pair, FEWER_PIXELS, model_title)}" for pair in pairs))


def _spread(rows: list[Row]) -> str:
    counts = [row.needed for row in rows if row.needed]
    return f"{min(counts):,} to {max(counts):,}" if counts else ""
