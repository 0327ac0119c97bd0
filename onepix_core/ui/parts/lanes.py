"""Searches side by side on one query clock: what the Race and Defences pages have in common."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from onepix_core.models.answers import FLAGGED
from onepix_core.reporting.wording import count, percent
from onepix_core.search.history import Frame
from onepix_core.studies.race import Lane, Race
from onepix_core.ui.parts.choice import Choice
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.player import WAITING, Scene, poll_seconds
from onepix_core.ui.work.jobs import Turn
from onepix_core.ui.work.visitor_job import VisitorJob

MAX_TICKS = 120
_component = web_component("race", "playback")


@dataclass
class Heat:
    race: Race
    scene: Scene
    selection: Hashable
    describe: Callable[["Heat", bool], dict[str, Any]]
    """Its lanes and words, given whether it is over."""
    job: VisitorJob | None = None
    """None before it is started."""
    asked: bool = False


def show_heat(
    key: str,
    fresh: Heat,
    choice: Choice,
    options: dict[str, Any],
    *,
    pressed: bool,
    messages: DeltaGenerator,
) -> None:
    """The visitor's last heat if it has the same selection as `fresh`, or else `fresh`, started if asked."""
    heat: Heat | None = st.session_state.get(key)
    opening = heat is None and choice.model.input_size == (32, 32)  # quick enough to start unasked
    if (pressed or opening) and len(fresh.race.lanes) > 1:
        if heat and heat.job:
            heat.job.cancel()
        heat = st.session_state[key] = _start(replace(fresh, asked=pressed), choice, options)
    if heat and heat.job and (problem := heat.job.problem):
        messages.error(as_text(problem))
    running = bool(heat and heat.job and heat.job.running)
    if not heat or not heat.job or heat.job.problem or (heat.selection != fresh.selection and not running):
        heat = fresh
    st.fragment(_show_stage, run_every=poll_seconds() if running else None)(heat, running)


def _start(fresh: Heat, choice: Choice, options: dict[str, Any]) -> Heat:
    def run(turn: Turn) -> None:
        fresh.race.pause = turn.pause
        fresh.race.run(choice.model, fresh.scene.original, turn.stop, label=fresh.scene.goal.true_class, **options)

    return replace(fresh, scene=replace(fresh.scene, size=options["size"]), job=VisitorJob.start(run))


def _show_stage(heat: Heat, was_running: bool) -> None:
    job, clock = heat.job, heat.race.clock
    if job and was_running and not job.running:
        st.rerun()
    ticks = sorted({0, *(frame.queries for lane in heat.race.lanes.values() for frame in lane.frames)})
    ticks = [tick for tick in ticks if tick < clock]
    over = not was_running and all(lane.result for lane in heat.race.lanes.values())
    data = {
        "key": job.key if job else "preview",
        "status": "preview" if job is None else "searching" if was_running else "finished",
        "note": "All have had the same number of tries at each moment. Dots: tries. Ring: the best so far.",
        "asked": heat.asked,
        "image": heat.scene.image_uri,
        "size": heat.scene.size,
        "ticks": [*ticks[:: 1 + len(ticks) // MAX_TICKS], clock],
    } | heat.describe(heat, over)
    if job and was_running and not job.turn.seated.is_set():
        data["note"] = WAITING
    _component(key="race", data=data, on_stop_change=job.stop if job else None)


def lane_view(lane: Lane, still: Frame, labels: tuple[str, ...], **look: Any) -> dict[str, Any]:
    """With no seconds: here they would mostly show which lane ran while the page was being drawn."""

    def answer(frame: Frame) -> str:
        return (
            FLAGGED
            if frame.rejected
            else ", ".join(f"{labels[index]} {percent(share)}" for index, share in frame.bars[:2])
        )

    frames, ending = lane.frames or (still,), None
    if result := lane.result:
        words = "✗ Fooled after" if result.success else "Not fooled within"
        text = f"{words} {count(result.found_at or result.queries, 'try', 'tries')}: {answer(frames[-1])}"
        ending = {
            "kind": result.outcome,
            "at": result.found_at or result.queries,
            "text": f"Already wrong: {answer(frames[-1])}" if result.already_wrong else text,
        }
    drawn = [frame.model_dump(mode="json", exclude={"bars"}) | {"answer": answer(frame)} for frame in frames]
    return {"outcome": ending, "frames": drawn, **look}
