"""The Defences page: one image live, and below it the labs' results."""

from typing import Any

import streamlit as st

from onepix_core.reporting.lab import charts
from onepix_core.reporting.lab.summary import Line, least_fooled, lines
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.search.threat import Threat
from onepix_core.studies.lab.results import Lab
from onepix_core.studies.saved import saved_lab
from onepix_core.ui.defences import sections
from onepix_core.ui.defences.diagrams import diagram
from onepix_core.ui.defences.side_by_side import show_side_by_side
from onepix_core.ui.hosting import HOST
from onepix_core.ui.parts.charts import show_charts
from onepix_core.ui.parts.live_and_saved import show_live_above_study
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.tables import show_table

SAVED = {"Defences": "defences", "Variants on CIFAR-10": "cifar10", "Variants on CelebA": "celeba"}
ON_CIFAR = ("defences", "cifar10")
DATA_TITLES = {"cifar10": "CIFAR-10", "celeba": "CelebA"}
OWN = "Your lab"


def show_defences_page() -> None:
    show_live_above_study(show_side_by_side, _show_results)


def _show_results() -> None:
    headline, sources = st.empty(), [*([OWN] if HOST.lab else []), *SAVED]
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        choice: dict[str, Any] = {
            "required": True,
            "label_visibility": "collapsed",
            "persist_state": "session",
            "wrap": True,
        }
        source = st.segmented_control("Results", sources, default=sources[0], key="lab", **choice)
        lab = Lab.from_json(HOST.lab) if HOST.lab and source == OWN else saved_lab(SAVED[source])
        every = lines(lab)
        attacked = [line for line in every if line.attacked]
        if not attacked:
            st.info("No model of this lab has been attacked yet.")
            return
        settings = sorted(lab.edits, key=lambda edits: edits.area)
        named, key = {str(each): each for each in settings}, f"lab-edits-{lab.setup.kind}"
        edits = named[st.segmented_control("Edits", named, default=str(settings[0]), key=key, **choice) or ""]
    headline.header(as_text(least_fooled(attacked, edits)), anchor=False)
    st.caption(as_text(_label(lab)))
    _show_table(every, settings)
    _show_trade_off(attacked, edits, source)
    if lab.setup.kind == "defences":
        sections.show_attackers(attacked)
        sections.show_replays(attacked, edits)
    _show_bars(attacked, edits)
    if lab.claims:
        sections.show_findings(lab.claims)
    st.subheader("What each one changes", anchor=False)
    st.html(f'<div class="cards wide">{"".join(diagram(line.name) for line in every)}</div>')
    sections.show_maps(attacked, source)


def _label(lab: Lab) -> str:
    setup = lab.setup
    task = DATA_TITLES.get(setup.data, setup.data)
    if setup.attribute:
        task += f", {setup.attribute.replace('_', ' ').lower()}"
    by = (
        "by any of the attackers below, each searching through the defence"
        if setup.kind == "defences"
        else "by hotspot"
    )
    return (
        f"Data: {task}, at {setup.input_size} px. Each model is attacked on the first {setup.images} test images that "
        f"it gets right, {by}, with up to {setup.budget:,} tries and seed 0. {ATTACKER_NOTE}"
    )


def _show_table(every: list[Line], settings: list[Threat]) -> None:
    repeated = any(len(line.runs) > 1 for line in every)
    show_table(
        ["Images fooled, and 95% interval", *["Trainings"] * repeated, "Clean accuracy", *map(str, settings)],
        [
            [
                line.title,
                *[str(len(line.attacked))] * repeated,
                f"{line.accuracy.share:.1%}" if line.accuracy.total else "",
                *(line.fooled(edits) if line.attacked else "not attacked" for edits in settings),
            ]
            for line in every
        ],
    )
    if repeated:
        st.caption("With several trainings, a count is their mean.")
    for line in every:
        if line.problem:
            st.caption(as_text(f"{line.title}, when this lab was run: {line.problem}"))


def _show_trade_off(attacked: list[Line], edits: Threat, source: str) -> None:
    chart = st.container()
    if SAVED.get(source) in ON_CIFAR and st.toggle("Show everything that was measured on CIFAR-10", key="everything"):
        attacked = [line for name in ON_CIFAR for line in lines(saved_lab(name)) if line.fooled(edits).total]
    with chart:
        how = "Lower right is better. Whiskers are 95% intervals."
        show_charts(("What robustness costs", how, charts.trade_off(attacked, edits)), across=1)


def _show_bars(attacked: list[Line], edits: Threat) -> None:
    accuracy = charts.rate_bars(attacked, lambda line: line.accuracy, good=True)
    fooled = charts.rate_bars(attacked, lambda line: line.fooled(edits), good=False)
    fitness = charts.mean_fitness_bars(attacked, edits)
    show_charts(
        ("Accuracy", "On all the clean test images.", accuracy),
        ("Images fooled", f"By {edits}.", fooled),
        ("Mean final fitness", "A success counts as 1; an unsure model scores high.", fitness),
        across=3,
    )
