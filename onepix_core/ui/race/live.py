"""Two to four optimizers on one image, live."""

from typing import Any

import streamlit as st

from onepix_core.attacks.result import Result
from onepix_core.reporting.names import optimizer_look, optimizer_title
from onepix_core.reporting.verdict import verdict
from onepix_core.reporting.wording import count
from onepix_core.search.history import still_frame
from onepix_core.studies.plan import contestants
from onepix_core.studies.race import Lane, Race
from onepix_core.ui.parts.attack_settings import pick_edits_and_budget, pick_seed
from onepix_core.ui.parts.choice import load_choice, pick_model_and_image
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.lanes import Heat, lane_view, show_heat


def show_live_race() -> None:
    left, right = st.container(key="controls").columns([1, 3], gap="medium")
    with left:
        name, picture = pick_model_and_image()
        st.session_state.setdefault("racers", ["hotspot", "de", "pso", "ga"])
        racers = control("optimizer").multiselect(
            "Two to four optimizers",
            contestants(),
            format_func=optimizer_title,
            max_selections=4,
            select_all=False,
            wrap=True,
            key="racers",
            persist_state="session",
        )
        options = pick_edits_and_budget()
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
            with control("more", width=98):
                options["seed"] = pick_seed()
            pressed = st.button("Start race", type="primary", width="stretch", disabled=len(racers) < 2)
    messages = right.container(key="messages")
    with messages:
        choice = load_choice(name, picture)
    if choice:
        race = Race({racer: Lane(contestants()[racer]) for racer in racers})
        with right:
            fresh = Heat(race, choice.scene, (name, picture.key), _describe)
            show_heat("heat", fresh, choice, options, pressed=pressed, messages=messages)


def _describe(heat: Heat, over: bool) -> dict[str, Any]:
    scene, lanes = heat.scene, heat.race.lanes
    views = []
    for name, lane in lanes.items():
        colour, dashed = optimizer_look(name)
        still = still_frame(scene.goal, scene.clean)
        views.append(lane_view(lane, still, scene.labels, title=optimizer_title(name), colour=colour, dashed=dashed))
    results = {name: lane.result for name, lane in lanes.items() if lane.result}
    return {
        "headline": "Racing…" if heat.job else "Press Start race.",
        "lanes": views,
        "verdict": _verdict(results) if results and over else None,
    }


def _verdict(results: dict[str, Result]) -> dict[str, str]:
    best = min(results.values(), key=lambda result: (0, result.found_at) if result.found_at else (1, -result.margin))
    if best.already_wrong:
        return {"outcome": best.outcome, "text": verdict(best), "note": ""}
    if best.found_at:
        winners = [name for name, result in results.items() if result.found_at == best.found_at]
        names = " and ".join(map(optimizer_title, winners))
        text = f"{names} fooled it first, after {count(best.found_at, 'try', 'tries')}."
    else:
        closest = next(name for name, result in results.items() if result is best)
        text = f"None of them fooled it. {optimizer_title(closest)} came closest."
    note = "One image and one seed prove little, and the opening one was picked for Hotspot. The rates below count."
    return {"outcome": best.outcome, "text": text, "note": note}
