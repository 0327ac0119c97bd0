"""The Defences page: one image live, and below it the labs' results."""

from typing import Any

import streamlit as st

from onepix_core.reporting.lab import charts
from onepix_core.reporting.lab.summary import lab_title, least_fooled, problem_in_words
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.search.threat import Threat
from onepix_core.studies.lab.claims import judge_claims
from onepix_core.studies.lab.results import Lab, LabModel
from onepix_core.studies.saved import saved_lab
from onepix_core.ui.defences import sections
from onepix_core.ui.defences.diagrams import diagram
from onepix_core.ui.defences.side_by_side import show_side_by_side
from onepix_core.ui.hosting import HOST
from onepix_core.ui.parts.charts import show_charts
from onepix_core.ui.parts.claims import show_claims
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
        every, attacked = lab.models, lab.attacked
        if not attacked:
            st.info("No model of this lab has been attacked yet.")
            return
        threats = sorted(lab.threats, key=lambda threat: threat.area)
        named, key = {str(each): each for each in threats}, f"lab-edits-{lab.setup.kind}"
        threat = named[st.segmented_control("Edits", named, default=str(threats[0]), key=key, **choice) or ""]
    finding, tests = least_fooled(attacked, threat)
    headline.header(as_text(finding), anchor=False)
    st.caption(as_text(_label(lab)))
    _show_table(every, threats)
    st.caption(as_text(tests))
    _show_trade_off(attacked, threat, source)
    if lab.setup.kind == "defences":
        sections.show_attackers(attacked)
        sections.show_replays(attacked, threat)
    _show_bars(attacked, threat)
    if claims := judge_claims(lab):
        show_claims(*claims)
    st.subheader("What each one changes", anchor=False)
    st.html(f'<div class="cards wide">{"".join(diagram(model.name) for model in every)}</div>')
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


def _show_table(every: list[LabModel], threats: list[Threat]) -> None:
    repeated = any(len(model.runs) > 1 for model in every)
    show_table(
        ["Images fooled, and 95% interval", *["Trainings"] * repeated, "Clean accuracy", *map(str, threats)],
        [
            [
                lab_title(model.name),
                *[str(len(model.attacked))] * repeated,
                f"{model.accuracy.share:.1%}" if model.accuracy.total else "",
                *(model.fooled(threat) if model.attacked else "not attacked" for threat in threats),
            ]
            for model in every
        ],
    )
    if repeated:
        st.caption("With several trainings, a count is their mean.")
    for model in every:
        if problem := problem_in_words(model):
            st.caption(as_text(f"{lab_title(model.name)}, when this lab was run: {problem}"))


def _show_trade_off(attacked: list[LabModel], threat: Threat, source: str) -> None:
    chart = st.container()
    if SAVED.get(source) in ON_CIFAR and st.toggle("Show everything that was measured on CIFAR-10", key="everything"):
        attacked = [model for name in ON_CIFAR for model in saved_lab(name).models if model.fooled(threat).total]
    with chart:
        how = "Lower right is better. Whiskers are 95% intervals."
        show_charts(("What robustness costs", how, charts.trade_off(attacked, threat)), across=1)


def _show_bars(attacked: list[LabModel], threat: Threat) -> None:
    accuracy = charts.rate_bars(attacked, lambda model: model.accuracy, good=True)
    fooled = charts.rate_bars(attacked, lambda model: model.fooled(threat), good=False)
    fitness = charts.mean_fitness_bars(attacked, threat)
    show_charts(
        ("Accuracy", "On all the clean test images.", accuracy),
        ("Images fooled", f"By {threat}.", fooled),
        ("Mean final fitness", "A success counts as 1; an unsure model scores high.", fitness),
        across=3,
    )
