"""Paint by hand, and compare with an optimizer."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from onepix_core.arrays import Progress
from onepix_core.attacks.attack import attack
from onepix_core.attacks.result import Result
from onepix_core.explain.painting import Attempt, Painting
from onepix_core.images.encoding import png_uri
from onepix_core.models.answers import Answers
from onepix_core.models.classifier import Classifier
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.reporting.wording import count, named, percent
from onepix_core.search.goal import Goal
from onepix_core.search.history import bars
from onepix_core.search.space import COLOUR_NAMES, CORNER_COLOURS
from onepix_core.search.threat import Threat
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.player import bar_rows
from onepix_core.ui.parts.progress import progress_in
from onepix_core.ui.parts.runs import Run

RIVAL_BUDGET = 500
_board = web_component("board")
_SWATCHES = {
    name: "#" + bytes(colour).hex() for name, colour in zip(COLOUR_NAMES, CORNER_COLOURS.tolist(), strict=True)
}


@dataclass
class _Easel:
    painting: Painting
    actions_done: int = 0
    duel: str = ""


def show(run: Run, model: Classifier) -> None:
    result = run.result
    clean = Attempt((), result.clean)
    easel = run.view("easel", lambda: _Easel(Painting(result.original, result.goal, result.threat, [clean])))
    with st.container(key="narrow"):
        st.fragment(_show_board)(run, model, easel)
        _show_duel(result, model, easel)


def answer_view(run: Run, goal: Goal, answer: Answers, edits: int) -> dict[str, Any]:
    """The words and bars for a hand-made attack."""
    labels, says = run.scene.labels, named(run.scene.labels, answer)
    outcome, target = goal.outcome(answer), None if goal.target is None else labels[goal.target]
    headlines = {
        "fooled": f"Fooled: the model now says {'' if target is None else 'the target, '}{says}.",
        "missed-target": f"Fooled, but the target was missed: the model now says {says}, and not {target}.",
        "rejected": "Not fooled: the censor flags this image.",
        "held": f"Not fooled: the model says {says}{'' if target is None else f', and the target is {target}'}.",
    }
    return {
        "headline": headlines[outcome] if edits else f"The model says {says}.",
        "outcome": outcome if edits else None,
        "bars": bar_rows(run.scene, bars(goal, answer), changed=edits > 0),
    }


def _show_board(run: Run, model: Classifier, easel: _Easel) -> None:
    painting = easel.painting

    def act() -> None:
        """The browser repeats each action until it is acknowledged, so that quick clicks are never lost."""
        for action in st.session_state.board.actions or []:
            if action["number"] > easel.actions_done:
                easel.actions_done = action["number"]
                _apply(action, painting, model, run.result)

    edits = painting.now.edits
    data = answer_view(run, painting.goal, painting.now.answer, len(edits)) | {
        "key": run.key,
        "done": easel.actions_done,
        "image": png_uri(painting.image),
        "size": painting.threat.size,
        "edits": edits,
        "swatches": _SWATCHES,
        "canUndo": len(painting.attempts) > 1,
        "note": f"{Threat(len(edits), painting.threat.size)} set. Your tries: {painting.tries:,}.",
    }
    _board(key="board", data=data, on_actions_change=act)


def _apply(action: dict[str, Any], painting: Painting, model: Classifier, result: Result) -> None:
    match action:
        case {"kind": "set", "x": int(x), "y": int(y), "colour": [int(r), int(g), int(b)]}:
            painting.set(model, x, y, (r, g, b))
        case {"kind": "clear", "x": int(x), "y": int(y)}:
            painting.clear(model, x, y)
        case {"kind": "undo"}:
            painting.undo()
        case {"kind": "reset"}:
            painting.replace(model, ())
        case {"kind": "borrow"}:
            painting.replace(model, tuple(result.edits))


def _show_duel(result: Result, model: Classifier, easel: _Easel) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=True):
        pressed = st.button("Beat the optimizer", type="primary", help="Compare your tries with an optimizer’s.")
        name = st.selectbox(
            "Optimizer",
            OPTIMIZERS,
            format_func=lambda key: OPTIMIZERS[key].title,
            label_visibility="collapsed",
            width=200,
        )
        slot = st.container(width="stretch").empty()
    if pressed:
        with progress_in(slot, OPTIMIZERS[name].title) as advance:
            easel.duel = _duel(result, model, easel.painting, name, advance)
    slot.markdown(as_text(easel.duel or "Make some tries, then see how an optimizer does with as many pixels."))


def _duel(result: Result, model: Classifier, painting: Painting, name: str, advance: Progress) -> str:
    if not painting.tries:
        return "Set a pixel first: you have made no try yet."
    best, goal, title = painting.best, result.goal, OPTIMIZERS[name].title

    def rival(budget: int) -> Result:
        return attack(
            model,
            result.original,
            optimizer=name,
            pixels=len(best.edits),
            size=painting.threat.size,
            budget=budget,
            label=goal.true_class,
            target=goal.target,
            on_progress=lambda queries, _: advance(queries, budget),
        )

    def reached(answer: Answers) -> str:
        if goal.margins(answer) > 0:
            return "fooled it" if goal.target is None else f"reached {result.labels[goal.target]}"
        if goal.outcome(answer) == "missed-target":
            return f"fooled it into {answer.label(result.labels)}, but missed the target"
        watched = goal.true_class if goal.target is None else goal.target
        return f"left {result.labels[watched]} at {percent(answer.confidences[watched])}"

    fooled = painting.margin(best) > 0
    tries = painting.best_try if fooled else painting.tries
    level = rival(tries)
    lead = 0 if fooled and level.success else painting.margin(best) - level.margin
    winner = "You win." if lead > 0.01 else f"{title} wins." if lead < -0.01 else "A draw."
    text = (
        f"{winner} In {count(tries, 'try', 'tries')} with {Threat(len(best.edits), painting.threat.size)}, "
        f"you {reached(best.answer)}; {title} {reached(level.attacked)}."
    )
    if not level.success and tries < RIVAL_BUDGET:
        longer = rival(RIVAL_BUDGET)
        text += f" Given {longer.found_at or longer.queries:,} tries, it {reached(longer.attacked)}."
    return text
