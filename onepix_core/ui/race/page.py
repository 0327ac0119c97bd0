"""The Race page: one image live, and below it many images."""

import streamlit as st

from onepix_core.reporting import study_charts as charts
from onepix_core.reporting.names import optimizer_look, optimizer_title
from onepix_core.studies import claims
from onepix_core.studies.statistics import (
    Comparison,
    chance,
    cost_of_half,
    fair_rows,
    grouped,
    lead_in_words,
    ranking,
    success_rate,
)
from onepix_core.studies.study import Row
from onepix_core.ui.parts.charts import show_charts
from onepix_core.ui.parts.claims import show_claims
from onepix_core.ui.parts.live_and_saved import show_live_above_study
from onepix_core.ui.parts.own_study import choose_study
from onepix_core.ui.parts.tables import show_table
from onepix_core.ui.race.live import show_live_race

SHOWN_AT_FIRST = ("hotspot", "de", "pso", "ga", "random")
BARS = 12


def show_race_page() -> None:
    show_live_above_study(show_live_race, _show_many_images)


def _show_many_images() -> None:
    headline = st.empty()
    study = choose_study("race")
    if study is None or not (rows := fair_rows(study)):
        headline.header("The same over many images", anchor=False)
        return
    names, setting = list(study.plan.optimizers), study.plan.edits[0]
    groups = grouped(rows, lambda row: row.optimizer)
    titled = {optimizer_title(name): group for name, group in groups.items()}
    order, pairs = ranking(titled)
    few = len(names) <= len(SHOWN_AT_FIRST)
    default = [name for name in names if few or name in SHOWN_AT_FIRST or optimizer_title(name) == order[0]]
    shown = st.pills(
        "In the charts (with none chosen, all)",
        names,
        selection_mode="multi",
        default=default,
        format_func=optimizer_title,
        wrap=True,
    )
    lead = f"{order[0]} fools {success_rate(titled[order[0]]).counted} images{lead_in_words(order[0], pairs)}"
    headline.header(f"With {setting}, {lead}", anchor=False)

    series = [charts.Series(optimizer_title(name), groups[name], *optimizer_look(name)) for name in shown or names]
    by_tries, by_seconds = charts.success_chart(series, "queries"), charts.success_chart(series, "seconds")
    show_charts(
        ("Success against tries", "Higher and further left is better; bands are 95% intervals.", by_tries),
        ("Success against seconds", "The same attacks, by the time that each took.", by_seconds),
    )
    _show_table(titled, order, pairs)

    images = list(dict.fromkeys(row.image for row in rows))
    bars = st.container()
    first = st.slider("First image shown", 1, len(images) - BARS + 1) - 1 if len(images) > BARS else 0
    with bars:
        how = "Above the dashed line the model is fooled, and the search stops."
        figure = charts.fitness_bars(series, images[first : first + BARS])
        show_charts(("Final fitness for each image", how, figure), across=1)
    show_claims(
        claims.genetic_algorithm_wins(study, study_settings=True),
        claims.genetic_algorithm_wins(study, study_settings=False),
        claims.easy_images_have_small_margins(study),
    )


def _show_table(groups: dict[str, list[Row]], order: list[str], comparisons: list[Comparison]) -> None:
    rates = {title: success_rate(rows) for title, rows in groups.items()}
    pairs = {(each.first, each.second): each for each in comparisons}

    def against(title: str, other: str) -> str:
        pair = pairs.get((title, other)) or pairs.get((other, title))
        if pair is None:
            return ""
        lead = "fools more" if pair.first == title else "fools fewer"
        return f"{lead if pair.sign else 'no clear difference'} ({pair.ahead} to {pair.behind}, {chance(pair.p)})"

    def tries(title: str) -> str:
        half = cost_of_half(groups[title], "queries")
        return f"{half:,}" if half else "not reached"

    rivals = list(dict.fromkeys([order[0], *(title for title in order if title == optimizer_title("random"))]))
    show_table(
        ["Optimizer", "Images fooled, and 95% interval", "Tries to fool half", *(f"Against {r}" for r in rivals)],
        [[title, rates[title], tries(title), *(against(title, rival) for rival in rivals)] for title in order],
    )
    st.caption(
        "Comparisons are paired: the two counts are the images that only one of the two fools, the larger first. "
        "The p values are of the sign test, corrected for the number of pairs."
    )
