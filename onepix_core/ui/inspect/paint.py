"""Paint by hand, and compare with an optimizer."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from onepix_core.attacks.result import Result
from onepix_core.errors import OnepixError
from onepix_core.explain.duel import Duel, duel
from onepix_core.explain.painting import Attempt, Painting
from onepix_core.images.encoding import png_uri
from onepix_core.models.classifier import Classifier
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.reporting.names import optimizer_title
from onepix_core.reporting.painting import DUEL_INVITATION, duel_verdict, painting_note
from onepix_core.search.space import COLOUR_NAMES, CORNER_COLOURS
from onepix_core.ui.inspect.brush import answer_view, brush
from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.progress import progress_in
from onepix_core.ui.work.runs import Run
from onepix_core.ui.work.state import visitor_state

_board = web_component("board")
_SWATCHES = {
    name: "#" + bytes(colour).hex() for name, colour in zip(COLOUR_NAMES, CORNER_COLOURS.tolist(), strict=True)
}
_GREYS = {"black": "#000000", "dark grey": "#404040", "grey": "#808080", "light grey": "#c0c0c0", "white": "#ffffff"}


@dataclass
class _Easel:
    painting: Painting
    actions_done: int = 0
    duels: dict[str, Duel] = field(default_factory=dict)
    """By optimizer. They go as soon as the painting changes."""


def show(run: Run, model: Classifier) -> None:
    result, threat = run.result, brush(run)
    clean = Attempt((), result.clean)
    easel = run.view(("easel", threat), lambda: _Easel(Painting(result.original, result.goal, threat, [clean])))
    with st.container(key="narrow"):
        st.fragment(_show_easel)(run, model, easel)


def _show_easel(run: Run, model: Classifier, easel: _Easel) -> None:
    painting = easel.painting

    def act() -> None:
        """The browser repeats each action until it is acknowledged, so that quick clicks are never lost."""
        for action in st.session_state.board.actions or []:
            if action["number"] > easel.actions_done:
                easel.actions_done, easel.duels = action["number"], {}
                _apply(action, painting, model, run.result)

    data = answer_view(run, painting.now.answer, edited=bool(painting.now.edits)) | {
        "key": f"{run.key} {painting.threat.size}",
        "done": easel.actions_done,
        "image": png_uri(painting.image),
        "size": painting.threat.size,
        "attackSize": run.result.threat.size,
        "edits": painting.now.edits,
        "grey": painting.threat.grey,
        "swatches": _GREYS if painting.threat.grey else _SWATCHES,
        "canUndo": len(painting.attempts) > 1,
        "note": painting_note(painting),
    }
    _board(key="board", data=data, on_actions_change=act)
    _show_duel(model, easel)


def _apply(action: dict[str, Any], painting: Painting, model: Classifier, result: Result) -> None:
    match action:
        case {"kind": "set", "x": int(x), "y": int(y), "colour": [int(r), int(g), int(b)]}:
            painting.set(model, x, y, (r, g, b))
        case {"kind": "clear", "x": int(x), "y": int(y)}:
            painting.clear(model, x, y)
        case {"kind": "undo"}:
            painting.undo()
        case {"kind": "reset"}:
            painting.clear_all(model)
        case {"kind": "borrow"}:
            painting.borrow(model, result.edits)


def _show_duel(model: Classifier, easel: _Easel) -> None:
    state = visitor_state().inspect
    with st.container(horizontal=True, vertical_alignment="center", wrap=True):
        pressed = st.button("Beat the optimizer", type="primary", help="Whoever fools it in fewer tries wins.")
        bind(
            st.selectbox,
            "Optimizer",
            state,
            "rival",
            options=OPTIMIZERS,
            format_func=optimizer_title,
            label_visibility="collapsed",
            width=200,
        )
        slot = st.container(width="stretch", key="duel").empty()
    name, text = state.rival, DUEL_INVITATION
    if pressed:
        try:
            with progress_in(slot, optimizer_title(name)) as advance:
                easel.duels[name] = duel(model, easel.painting, name, advance)
        except OnepixError as error:
            text = str(error)
    slot.markdown(as_text(duel_verdict(easel.duels[name]) if name in easel.duels else text))
