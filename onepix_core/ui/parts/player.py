"""Everything that the browser's player draws, worked out here."""

from collections.abc import Callable, Sequence
from typing import Any

from onepix_core.attacks.result import Result
from onepix_core.attacks.settings import Settings
from onepix_core.attacks.stronger import stronger
from onepix_core.reporting.bars import bar_change, bar_in_words, bar_share
from onepix_core.reporting.verdict import caveat, verdict
from onepix_core.reporting.wording import count, named
from onepix_core.search.history import Frame, still_frame
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.parts.sent import sent_view
from onepix_core.ui.work.jobs import QUEUE
from onepix_core.ui.work.photo_pair import PhotoPair
from onepix_core.ui.work.scene import Scene

WAITING = "Waiting for your turn: others are searching too."
_component = web_component("player", "playback")


def poll_seconds() -> float:
    """In a crowd, asking for news five times a second would take the time that the searches need."""
    return min(1.0, max(0.2, 0.1 * QUEUE.demand))


def preview(scene: Scene) -> dict[str, Any]:
    headline = f"The model says {named(scene.labels, scene.clean)}."
    frames = [still_frame(scene.goal, scene.clean)]
    return _payload("preview", "preview", scene, frames, headline, "Press Run attack to try to change its mind.")


def searching(key: str, scene: Scene, frames: Sequence[Frame], *, waiting: bool) -> dict[str, Any]:
    frames = frames or [still_frame(scene.goal, scene.clean)]
    so_far = f"{count(frames[-1].queries, 'try', 'tries')} in {frames[-1].seconds:.1f} s so far."
    headline, note = "Searching…", f"{so_far} {WAITING}" if waiting else so_far
    if waiting and len(frames) == 1:
        headline, note = WAITING, ""
    return _payload(key, "searching", scene, frames, headline, note)


def search_kind(settings: Settings) -> dict[str, Any]:
    unit = "dot" if settings.robust else "square" if settings.size > 1 else "pixel"
    return {"fewest": settings.fewest, "robust": settings.robust, "unit": unit}


def finished(
    key: str, scene: Scene, result: Result, note: str = "", *, offer: bool = False, photos: PhotoPair | None = None
) -> dict[str, Any]:
    """With `offer`, an attack that failed has a button for a stronger one."""
    edits = stronger(result) if offer else None
    replay_note = "Slowed down so that you can watch; the clock shows the real time."
    return _payload(key, "finished", scene, result.frames, "Searching…", replay_note) | {
        **search_kind(result.settings),
        "upload": result.upload and sent_view(result, result.upload, photos),
        "verdict": {
            "outcome": result.outcome,
            "text": verdict(result),
            "note": f"{caveat(result)} {note}".strip(),
            "offer": edits and f"Try {edits}",
            "seconds": result.seconds,
        },
    }


def show_player(
    payload: dict[str, Any],
    *,
    on_stop: Callable[[], None] | None = None,
    on_stronger: Callable[[], None] | None = None,
) -> None:
    _component(key="player", data=payload, on_stop_change=on_stop, on_stronger_change=on_stronger)


def bar_rows(scene: Scene, bars: Sequence[tuple[int, float]], *, changed: bool) -> list[dict[str, Any]]:
    gives = scene.clean.gives
    return [
        {
            "label": scene.labels[index],
            "role": ("true", "rival", "other")[min(row, 2)],
            "before": round(float(scene.shares[index]), 4),
            "now": round(share, 4),
            "said": bar_in_words(scene.labels[index], share, gives),
            "text": bar_change(scene.shares[index], share, gives) if changed else bar_share(share, gives),
        }
        for row, (index, share) in enumerate(bars)
    ]


def _payload(key: str, status: str, scene: Scene, frames: Sequence[Frame], headline: str, note: str) -> dict[str, Any]:
    return {
        "key": key,
        "status": status,
        "headline": headline,
        "note": note,
        "image": scene.image_uri,
        "photo": scene.photo_uri,
        "credit": scene.credit,
        "size": scene.size,
        "labelOnly": scene.clean.gives == "label",
        "targeted": scene.goal.target is not None,
        "ticks": [frame.queries for frame in frames],
        "frames": [
            frame.model_dump(mode="json", exclude={"bars"})
            | {"bars": bar_rows(scene, frame.bars, changed=frame.queries > 0), "needed": frame.needed}
            for frame in frames
        ],
    }
