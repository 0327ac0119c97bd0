"""What Paint and the weak-spot map share: one brush, and one way to show what it did."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from onepix_core.models.answers import Answers
from onepix_core.reporting.painting import painted_verdict
from onepix_core.search.history import bars
from onepix_core.search.threat import Threat
from onepix_core.ui.parts.binding import bind_number
from onepix_core.ui.parts.player import bar_rows
from onepix_core.ui.work.runs import Run
from onepix_core.ui.work.settings import MAX_SIZE

BRUSH_HELP = "Each edit is a square of this side, in Paint and on the map alike. Each size has its own painting."


@dataclass
class _Brush:
    size: int


def brush(run: Run) -> Threat:
    """One edit, of the attack's size until the visitor picks another."""
    return Threat(1, _brush(run).size, grey=run.result.threat.grey)


def pick_brush(run: Run) -> None:
    largest = min(max(MAX_SIZE, run.result.threat.size), *run.result.original.shape[:2])
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, width="content"):
        st.markdown("Brush size", help=BRUSH_HELP, width="content")
        bind_number("Brush size", _brush(run), "size", (1, largest), label_visibility="collapsed", width=130)


def answer_view(run: Run, answer: Answers, *, edited: bool) -> dict[str, Any]:
    """The words and bars for a hand-made attack."""
    goal = run.result.goal
    return {
        "headline": painted_verdict(run.result.labels, goal, answer, edited=edited),
        "outcome": goal.outcome(answer) if edited else None,
        "bars": bar_rows(run.scene, bars(goal, answer), changed=edited),
    }


def _brush(run: Run) -> _Brush:
    return run.view("brush", lambda: _Brush(run.result.threat.size))
