"""The weak-spot map. It is filled in by the open view itself, a slice at a time, so leaving pauses it."""

from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock

import numpy as np
import streamlit as st

from onepix_core.arrays import Floats
from onepix_core.explain.saliency import saliency
from onepix_core.explain.vulnerability import VulnerabilitySearch
from onepix_core.images.encoding import png_uri
from onepix_core.models.classifier import Classifier
from onepix_core.reporting import pictures
from onepix_core.reporting.explanations import agreement_summary, map_note, map_summary, spot_effect
from onepix_core.reporting.palette import HEAT_GRADIENT
from onepix_core.search.space import COLOUR_NAMES
from onepix_core.search.threat import Threat
from onepix_core.ui.inspect.brush import answer_view, brush
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.work.jobs import Turn
from onepix_core.ui.work.runs import Run

SLICE_SECONDS = 0.5
BRUSHES_KEPT = 3
"""Each map holds a copy of the model's activations."""
_spots = web_component("spots")


@dataclass
class _State:
    search: VulnerabilitySearch
    saliency: Floats
    paused: bool = False
    applied: tuple[int, int] | None = None
    advancing: Lock = field(default_factory=Lock)
    """A rerun can start while the run before it is still in its slice."""

    @property
    def running(self) -> bool:
        return not (self.paused or self.search.finished)


def show(run: Run, model: Classifier) -> None:
    image, goal = run.result.original, run.result.goal

    def start(threat: Threat) -> _State:
        watched = goal.true_class if goal.target is None else goal.target
        gradient = saliency(model, image[None], watched)[0] if model.network else np.zeros(image.shape[:2])
        return _State(VulnerabilitySearch(model, image, threat, goal.true_class, goal.target), gradient)

    with st.spinner("Trying the first pixels…"):
        state = run.view("weak spots", lambda: lru_cache(BRUSHES_KEPT)(start))(brush(run))
    st.fragment(_show_map, run_every=SLICE_SECONDS + 0.15 if state.running else None)(run, model, state, state.running)


def _show_map(run: Run, model: Classifier, state: _State, was_running: bool) -> None:
    if state.running:
        with state.advancing, Turn(served=True).seat():
            state.search.advance(SLICE_SECONDS)
    if state.running != was_running:
        st.rerun()  # starts or ends the timer
    found = state.search.map

    def apply() -> None:
        x, y = np.clip(st.session_state.spots.apply, 0, np.array(found.margins.shape[::-1]) - 1).tolist()
        if found.tried[y, x]:
            state.applied = (x, y)

    edits = [found.edit(*state.applied)] if state.applied else []
    image = found.threat.image(found.image, edits)
    answer = run.view(("spot", found.threat, state.applied), lambda: model.answer(image))
    answers, answer_at = np.unique(found.classes, return_inverse=True)
    agreement = found.agreement(state.saliency)
    data = {
        "key": f"{run.key} {found.threat.size}",
        "summary": map_summary(found),
        "note": map_note(found),
        "toggle": None if state.search.finished else "Go on" if state.paused else "Stop",
        "map": png_uri(pictures.weak_spots(found)),
        "scale": HEAT_GRADIENT,
        "flipColour": pictures.FLIP_COLOUR,
        "flipped": png_uri(pictures.flipped_to(found)),
        "legend": pictures.flip_legend(found),
        "saliency": png_uri(
            pictures.over_image(state.saliency, float(np.quantile(state.saliency, 0.995)), found.image)
        ),
        "agreement": agreement_summary(agreement) if model.network else "This model has no gradients to read.",
        "image": png_uri(image),
        "edits": edits,
        "size": found.threat.size,
        "reach": pictures.flip_reach(found),
        "answer": answer_view(run, answer, edited=bool(edits)),
        "columns": found.margins.shape[1],
        # Each tried place as (index, colour, answer), for hovering.
        "places": np.column_stack([np.flatnonzero(found.tried), found.colours[found.tried], answer_at[found.tried]])
        .ravel()
        .tolist(),
        "colours": COLOUR_NAMES,
        "labelOnly": found.gives == "label",
        "answers": [spot_effect(found, index) for index in answers],
        "flipping": np.isin(answers, found.classes[found.flips]).tolist(),
    }
    _spots(
        key="spots",
        data=data,
        on_apply_change=apply,
        on_toggle_change=lambda: setattr(state, "paused", not state.paused),
    )
