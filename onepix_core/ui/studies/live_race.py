"""Two to four optimizers on one image, live."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from onepix_core.search.history import Frame, still_frame
from onepix_core.search.result import Result
from onepix_core.search.verdict import count, outcome, percent, verdict
from onepix_core.studies.names import contestants, optimizer_look, optimizer_title
from onepix_core.studies.race import Lane, Race
from onepix_core.ui.attack_settings import pick_edits_and_budget, pick_seed
from onepix_core.ui.choice import Choice, load_choice, pick_model_and_image
from onepix_core.ui.page import as_text, web_component
from onepix_core.ui.player import POLL_SECONDS, Scene
from onepix_core.ui.visitor_job import VisitorJob

MAX_TICKS = 120
_component = web_component("race", "playback")


@dataclass
class _Heat:
    race: Race
    scene: Scene
    selection: tuple[str, str]
    job: VisitorJob


def show_live_race() -> None:
    left, right = st.container(key="controls").columns([1, 3], gap="medium")
    with left:
        name, picture = pick_model_and_image()
        st.session_state.setdefault("racers", ["hotspot", "de", "pso", "ga"])
        racers = st.multiselect(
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
            options["seed"] = pick_seed(width=98)
            pressed = st.button("Start race", type="primary", width="stretch", disabled=len(racers) < 2)
    messages = right.container(key="messages")
    with messages:
        choice = load_choice(name, picture)
    if not choice:
        return
    heat: _Heat | None = st.session_state.get("heat")
    opening = heat is None and choice.model.input_size == (32, 32)  # quick enough to start unasked
    if (pressed or opening) and len(racers) > 1:
        if heat:
            heat.job.cancel()
        heat = st.session_state.heat = _start(choice, racers, options, (name, picture.key))
    if heat and (problem := heat.job.problem):
        messages.error(as_text(problem))
    if heat and (heat.job.problem or (heat.selection != (name, picture.key) and not heat.job.running)):
        heat = None
    running = bool(heat and heat.job.running)
    with right:
        st.fragment(_show_stage, run_every=POLL_SECONDS if running else None)(heat, choice.scene, racers, running)


def _start(choice: Choice, racers: list[str], options: dict[str, Any], selection: tuple[str, str]) -> _Heat:
    race, scene = Race({name: Lane(contestants()[name]) for name in racers}), choice.scene
    options |= {"label": choice.label}
    job = VisitorJob.start(lambda stop: race.run(choice.model, scene.original, stop, **options))
    return _Heat(race, replace(scene, size=options["size"]), selection, job)


def _show_stage(heat: _Heat | None, scene: Scene, racers: list[str], was_running: bool) -> None:
    if heat and was_running and not heat.job.running:
        st.rerun()
    race = heat.race if heat else Race({name: Lane(contestants()[name]) for name in racers})
    scene = heat.scene if heat else scene
    clock, results = race.clock, {name: lane.result for name, lane in race.lanes.items() if lane.result}
    ticks = sorted({0, *(frame.queries for lane in race.lanes.values() for frame in lane.frames)})
    ticks = [tick for tick in ticks if tick < clock]
    data = {
        "key": heat.job.key if heat else "preview",
        "status": "preview" if heat is None else "searching" if was_running else "finished",
        "headline": "Racing…" if heat else "Press Start race.",
        "note": "All have had the same number of tries at each moment. Dots: tries. Ring: the best so far.",
        "image": scene.image_uri,
        "size": scene.size,
        "ticks": [*ticks[:: 1 + len(ticks) // MAX_TICKS], clock],
        "lanes": [_lane(name, lane, scene) for name, lane in race.lanes.items()],
        "verdict": _verdict(results) if results and not was_running else None,
    }
    _component(key="race", data=data, on_stop_change=heat.job.cancel if heat else None)


def _lane(name: str, lane: Lane, scene: Scene) -> dict[str, Any]:
    def answer(frame: Frame) -> str:
        return ", ".join(f"{scene.labels[index]} {percent(share)}" for index, share in frame.bars[:2])

    (colour, dashed), result = optimizer_look(name), lane.result
    frames = lane.frames or (still_frame(scene.goal, scene.before),)
    ending = None
    if result:
        words = "✗ Fooled after" if result.success else "Not fooled within"
        text = f"{words} {count(result.queries, 'try', 'tries')}, {result.seconds:.2f} s: {answer(frames[-1])}"
        ending = {"kind": outcome(result), "text": "Already wrong" if result.already_wrong else text}
    return {
        "title": optimizer_title(name),
        "colour": colour,
        "dashed": dashed,
        "outcome": ending,
        "frames": [frame.model_dump(mode="json", exclude={"bars"}) | {"answer": answer(frame)} for frame in frames],
    }


def _verdict(results: dict[str, Result]) -> dict[str, str]:
    best = min(results.values(), key=lambda result: (0, result.queries) if result.success else (1, -result.margin))
    if best.already_wrong:
        return {"outcome": outcome(best), "text": verdict(best), "note": ""}
    if best.success:
        winners = [name for name, result in results.items() if result.success and result.queries == best.queries]
        names = " and ".join(map(optimizer_title, winners))
        text = f"{names} fooled it first, after {count(best.queries, 'try', 'tries')}."
    else:
        closest = next(name for name, result in results.items() if result is best)
        text = f"None of them fooled it. {optimizer_title(closest)} came closest."
    note = "One image and one seed prove little, and the opening one was picked for Hotspot. The rates below count."
    return {"outcome": outcome(best), "text": text, "note": note}
