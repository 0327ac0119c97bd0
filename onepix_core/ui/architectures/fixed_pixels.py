"""The models by the images that a fixed number of edits fooled them on."""

import streamlit as st

from onepix_core.reporting import study_charts as charts
from onepix_core.reporting.comparisons import FOOLED_MORE, comparison_in_words, lead_in_words
from onepix_core.reporting.names import model_title
from onepix_core.studies.plan import ModelInfo
from onepix_core.studies.statistics import grouped, ranking, rates_by_class, success_rate
from onepix_core.studies.study import Row, Study
from onepix_core.ui.parts.charts import show_charts
from onepix_core.ui.parts.heat_map import show_heat_map
from onepix_core.ui.parts.tables import Cell, show_table

INPUT_SIZE = "Input size, in pixels"


def show_images_fooled(study: Study) -> None:
    rows, threat = study.in_order(), study.plan.largest_threat
    order, pairs = ranking(grouped((row for row in rows if row.threat == threat), lambda row: row.model))
    _show_table(study, rows)
    show_heat_map(study, "architectures")
    st.caption(lead_in_words(order[0], pairs, FOOLED_MORE, model_title))
    _show_charts(study, rows)
    if pairs:
        with st.expander(f"Every pair of models, compared on the same images with {threat}"):
            st.markdown("\n".join(f"- {comparison_in_words(pair, FOOLED_MORE, model_title)}" for pair in pairs))
    with st.expander("Results by class"):
        _show_classes(study, rows)


def input_size(model: ModelInfo) -> str:
    height, width = model.resize.size
    return f"{width}×{height} = {width * height:,}"


def _show_table(study: Study, rows: list[Row]) -> None:
    groups = grouped(rows, lambda row: (row.model, row.threat))
    show_table(
        ["Images fooled, and 95% interval", *map(str, study.plan.threats), INPUT_SIZE],
        [
            [
                model_title(model.name),
                *(success_rate(groups[model.name, threat]) for threat in study.plan.threats),
                input_size(model),
            ]
            for model in study.plan.models
        ],
    )


def _show_charts(study: Study, rows: list[Row]) -> None:
    bars = "Taller held better. A few images dominate a mean, so the diamond marks the median."
    marks = "One mark an attack; above the dashed line the model was fooled."
    show_charts(
        ("Relative confidence after the attack", bars, charts.confidence_bars(rows)),
        ("Clean margin against outcome", marks, charts.margin_chart(study, rows)),
    )


def _show_classes(study: Study, rows: list[Row]) -> None:
    attacks = grouped(rows, lambda row: study.clean[row.image, row.model].label)
    lines: list[list[Cell]] = []
    for label, rate in rates_by_class(study, rows):
        wins = [row for row in attacks[label] if row.success]
        answers = ", ".join(dict.fromkeys(str(row.answer) for row in wins))
        models = ", ".join(dict.fromkeys(model_title(row.model) for row in wins))
        lines.append([label, f"{rate.total:,}", f"{len(wins)} of {len(attacks[label])}", models, answers])
    show_table(["True class", "Images", "Attacks that fooled", "Models fooled", "Wrong answers"], lines)
    st.caption("With an image or two a class, this shows where the successes fell, and not that a class is weak.")
