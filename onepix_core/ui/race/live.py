"""Two to four optimizers on one image, live."""

from typing import Any

import streamlit as st

from onepix_core.reporting.about import about
from onepix_core.reporting.names import optimizer_look, optimizer_title
from onepix_core.reporting.race import leader, race_verdict, shared_start
from onepix_core.search.history import still_frame
from onepix_core.studies.plan import contestants
from onepix_core.studies.race import Lane, Race
from onepix_core.ui.parts.attack_settings import pick_edits_and_budget, pick_seed
from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.choice import load_choice, pick_model_and_image
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.lanes import lane_view, race_setup, show_race
from onepix_core.ui.work.live_race import LiveRace
from onepix_core.ui.work.state import visitor_state


def show_live_race() -> None:
    state = visitor_state()
    left, right = st.container(key="controls").columns([1, 3], gap="medium")
    with left:
        pick_model_and_image(state)
        with control("optimizer"):
            look: dict[str, Any] = {"format_func": optimizer_title, "select_all": False, "wrap": True}
            label = "Two to four optimizers"
            bind(st.multiselect, label, state, "racers", options=contestants(), max_selections=4, **look)
        pick_edits_and_budget(state.settings)
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            with control("more", width=98):
                pick_seed(state.settings)
            pressed = st.button("Start race", type="primary", width="stretch", disabled=len(state.racers) < 2)
    messages = right.container(key="messages")
    with messages:
        choice = load_choice(state)
    if choice:
        race = Race({racer: Lane(contestants()[racer]) for racer in state.racers})
        with right:
            fresh = LiveRace(race, race_setup(state), choice.scene, _describe)
            _explain_racers(show_race("race", fresh, choice.model, pressed=pressed, messages=messages).race)


def _explain_racers(race: Race) -> None:
    if race.lanes:
        for number, (name, column) in enumerate(zip(race.lanes, st.columns(len(race.lanes)), strict=True), 1):
            column.caption(f"**{number} · {optimizer_title(name)}.** {contestants()[name].explanation}")
        st.caption(shared_start({name: lane.frames for name, lane in race.lanes.items()}))


def _describe(live: LiveRace, over: bool) -> dict[str, Any]:
    scene, setup, lanes = live.scene, live.setup, live.race.lanes
    views, verdict = [], None
    for name, lane in lanes.items():
        colour, dashed = optimizer_look(name)
        still = still_frame(scene.goal, scene.clean)
        look = {"title": optimizer_title(name), "colour": colour, "dashed": dashed}
        views.append(lane_view(lane, still, scene.labels, scene.clean.gives, **look))
    if over:
        results = {name: lane.result for name, lane in lanes.items() if lane.result}
        text, note = race_verdict(results)
        verdict = {"outcome": results[leader(results)].outcome, "text": text, "note": note}
    return {
        "headline": "Racing…" if live.job else "Press Start race.",
        "about": about(setup.model, setup.picture.title, setup.settings, race=True),
        "lanes": views,
        "verdict": verdict,
    }
