"""The Race page: one image live, and below it many images."""

import streamlit as st

from onepix_core.reporting import study_charts as charts
from onepix_core.reporting.comparisons import lead_in_words, p_value
from onepix_core.reporting.headlines import race_headline
from onepix_core.reporting.names import optimizer_look, optimizer_title
from onepix_core.studies import claims
from onepix_core.studies.plan import STUDY_PRESET
from onepix_core.studies.saved import BASELINE, is_timed
from onepix_core.studies.statistics import Comparison, cost_of_half, grouped, ranking, success_rate
from onepix_core.studies.study import Row
from onepix_core.ui.parts.charts import show_charts
from onepix_core.ui.parts.claims import show_claims
from onepix_core.ui.parts.live_and_saved import show_live_above_study
from onepix_core.ui.parts.own_study import choose_study
from onepix_core.ui.parts.tables import show_table
from onepix_core.ui.race.live import show_live_race

SHOWN_AT_FIRST = ("hotspot", "sparse-rs", "de", "pso", "ga", BASELINE)
BARS = 12


def show_race_page() -> None:
    show_live_above_study(show_live_race, _show_many_images)


def _show_many_images() -> None:
    study = choose_study("race", "The same over many images", race_headline)
    if study is None:
        return
    rows = study.in_order()
    names, groups = list(study.plan.optimizers), grouped(rows, lambda row: row.optimizer)
    order, pairs = ranking(groups)
    few = len(names) <= len(SHOWN_AT_FIRST)
    default = [name for name in names if few or name in SHOWN_AT_FIRST or name == order[0]]
    shown = st.pills(
        "In the charts (with none chosen, all)",
        names,
        selection_mode="multi",
        default=default,
        format_func=optimizer_title,
        wrap=True,
    )

    series = [charts.Series(optimizer_title(name), groups[name], *optimizer_look(name)) for name in shown or names]
    by_tries = charts.success_chart(series, "queries")
    curves = [("Success against tries", "Higher and further left is better; bands are 95% intervals.", by_tries)]
    if is_timed(study):
        by_seconds = charts.success_chart(series, "seconds")
        curves.append(("Success against seconds", "The same attacks, by the time that each took.", by_seconds))
    show_charts(*curves, across=len(curves))
    _show_table(groups, order, pairs)

    images = list(dict.fromkeys(row.image for row in rows))
    bars = st.container()
    first = st.slider("First image shown", 1, len(images) - BARS + 1) - 1 if len(images) > BARS else 0
    with bars:
        how = "Above the dashed line the model is fooled, and the search stops."
        figure = charts.fitness_bars(series, images[first : first + BARS])
        show_charts(("Final fitness for each image", how, figure), across=1)
    presets = (True, False) if any(name.endswith(STUDY_PRESET) for name in names) else (False,)
    show_claims(
        *(claims.genetic_algorithm_wins(study, study_settings=preset) for preset in presets),
        claims.easy_images_have_small_margins(study),
    )


def _show_table(groups: dict[str, list[Row]], order: list[str], comparisons: list[Comparison]) -> None:
    pairs = {(each.first, each.second): each for each in comparisons}

    def against(name: str, other: str) -> str:
        pair = pairs.get((name, other)) or pairs.get((other, name))
        if pair is None:
            return ""
        lead = "fools more" if pair.first == name else "fools fewer"
        return f"{lead if pair.sign else 'no clear difference'} ({pair.ahead} to {pair.behind}, {p_value(pair.p)})"

    def tries(name: str) -> str:
        half = cost_of_half(groups[name], "queries")
        return f"{half:,}" if half else "not reached"

    rivals = dict.fromkeys([order[0], BASELINE])
    headings = ["Optimizer", "Images fooled, and 95% interval", "Tries to fool half"]
    show_table(
        headings + [f"Against {optimizer_title(rival)}" for rival in rivals],
        [
            [
                optimizer_title(name),
                success_rate(groups[name]),
                tries(name),
                *(against(name, rival) for rival in rivals),
            ]
            for name in order
        ],
    )
    st.caption(
        f"{lead_in_words(order[0], comparisons, 'fools more images than', optimizer_title)} "
        "The two counts in a comparison are the images that only one of the two fools, the larger first."
    )
