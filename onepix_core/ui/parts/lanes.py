"""Searches side by side on one query clock: what the Race and Defences pages have in common."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from onepix_core.attacks.settings import DEFAULT_OPTIMIZER
from onepix_core.models.answers import Gives
from onepix_core.reporting.about import CUT_SHORT, STALE
from onepix_core.reporting.race import lane_answer, lane_ending
from onepix_core.search.history import Frame
from onepix_core.studies.race import Lane
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.player import WAITING, poll_seconds
from onepix_core.ui.work.jobs import Turn
from onepix_core.ui.work.live_race import LiveRace
from onepix_core.ui.work.settings import Setup
from onepix_core.ui.work.state import State, visitor_state
from onepix_core.ui.work.visitor_job import VisitorJob

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

MAX_TICKS = 120
_component = web_component("race", "playback")


def race_setup(state: State, optimizer: str = DEFAULT_OPTIMIZER) -> Setup:
    """Without the settings that only the Attack page shows."""
    off: dict[str, Any] = {"tuning": {}, "target": None, "time_limit": None, "fewest": False, "robust": False}
    return replace(state.settings, optimizer=optimizer, **off).setup(state.model, state.picture)


def show_race(page: str, fresh: LiveRace, model: "Classifier", *, pressed: bool, messages: DeltaGenerator) -> LiveRace:
    """Shows and returns the page's last race, or else `fresh`, which is what the controls give, started if asked."""
    races = visitor_state().races
    live = races.get(page)
    opening = live is None and model.input_size == (32, 32)  # quick enough to start unasked
    if (pressed or opening) and len(fresh.race.lanes) > 1:
        if live and live.job:
            live.job.cancel()
        live = races[page] = _start(replace(fresh, asked=pressed), model)
    running = bool(live and live.job and live.job.running)
    if not live or not live.job or not (running or live.has_subject_of(fresh)):
        live = fresh
    elif problem := live.job.problem:
        if live.setup == fresh.setup:
            messages.error(as_text(problem))
        live = fresh
    stale = live.setup != fresh.setup or not live.has_subject_of(fresh)
    st.fragment(_show_stage, run_every=poll_seconds() if running else None)(live, running, stale)
    return live


def _start(fresh: LiveRace, model: "Classifier") -> LiveRace:
    scene, settings = fresh.scene, fresh.setup.settings

    def run(turn: Turn) -> None:
        fresh.race.pause = turn.pause
        options = {name: value for name, value in fresh.setup.options.items() if name != "optimizer"}
        fresh.race.run(model, scene.original, turn.stop, label=scene.goal.true_class, **options)

    return replace(fresh, scene=replace(scene, size=settings.size), job=VisitorJob.start(run))


def _show_stage(live: LiveRace, was_running: bool, stale: bool) -> None:
    job, clock = live.job, live.race.clock
    if job and was_running and not job.running:
        st.rerun()
    ticks = sorted({0, *(frame.queries for lane in live.race.lanes.values() for frame in lane.frames)})
    ticks = [tick for tick in ticks if tick < clock]
    data: dict[str, Any] = {
        "key": job.key if job else "preview",
        "status": "preview" if job is None else "searching" if was_running else "finished",
        "note": "All have had the same number of tries at each moment. Dots: tries. Ring: the best so far.",
        "stale": STALE if stale else "",
        "asked": live.asked,
        "image": live.scene.image_uri,
        "fewest": live.setup.settings.fewest,
        "labelOnly": live.scene.clean.gives == "label",
        "size": live.scene.size,
        "ticks": [*ticks[:: 1 + len(ticks) // MAX_TICKS], clock],
    } | live.describe(live, job is not None and not was_running)
    if job and was_running and not job.turn.seated.is_set():
        data["note"] = WAITING
    if job and job.cut_short and (verdict := data["verdict"]):
        verdict["note"] = f"{CUT_SHORT} {verdict['note']}"
    _component(key="race", data=data, on_stop_change=job.stop if job else None)


def lane_view(
    lane: Lane, still: Frame, labels: tuple[str, ...], gives: Gives = "scores", **look: Any
) -> dict[str, Any]:
    """With no seconds: here they would mostly show which lane ran while the page was being drawn."""
    ending = None
    if result := lane.result:
        at = result.found_at if result.found_at and not result.settings.fewest else result.queries
        ending = {"kind": result.outcome, "at": at, "text": lane_ending(result)}
    frames = [
        frame.model_dump(mode="json", exclude={"bars"})
        | {"answer": lane_answer(frame, labels, gives), "needed": frame.needed}
        for frame in lane.frames or (still,)
    ]
    return {"outcome": ending, "frames": frames, **look}
