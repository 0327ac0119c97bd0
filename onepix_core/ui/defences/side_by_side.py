"""The same attack on the plain and the defended model, live."""

from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

from onepix_core.defences.table import DEFENCES
from onepix_core.errors import OnepixError
from onepix_core.models.registry import MODELS
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.reporting.defences import description
from onepix_core.reporting.lab.duel import Duel
from onepix_core.reporting.names import model_title
from onepix_core.reporting.palette import NEUTRAL, SERIES
from onepix_core.search.history import Frame, still_frame
from onepix_core.studies.race import Lane, Race
from onepix_core.ui.hosting import HOST
from onepix_core.ui.parts.attack_settings import KEPT, pick_edits_and_budget, pick_seed
from onepix_core.ui.parts.choice import follow_model, load_choice, pick_model_and_image, set_first_choice
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.lanes import Heat, lane_view, show_heat
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.model_picker import wait_for_model

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

FIRST_DEFENCE = "repair"
BLACK_BOX = [name for name, kind in OPTIMIZERS.items() if not kind.white_box]


def show_side_by_side() -> None:
    left, right = st.container(key="controls").columns([1, 3], gap="medium")
    with left:
        defence = _pick_defence()
        name, picture = pick_model_and_image()
        options = pick_edits_and_budget()
        with control("optimizer", horizontal=True, wrap=False):
            titles = {each: OPTIMIZERS[each].title for each in BLACK_BOX}
            optimizer = st.selectbox("Optimizer", titles, format_func=titles.__getitem__, key="attacker", **KEPT)
            options["seed"] = pick_seed(width=98)
        pressed = st.button("Attack both", type="primary", width="stretch")
    messages = right.container(key="messages")
    with messages:
        if not (choice := load_choice(name, picture)):
            return
        try:
            defended = _defended(choice.model, defence)
        except OnepixError as error:
            st.error(as_text(error))
            return
    race = Race({model_title(name): Lane(optimizer), _title(defence): Lane(optimizer, defended)})
    describe = partial(_describe, still_frame(choice.scene.goal, defended.answer(choice.scene.original)))
    with right:
        fresh = Heat(race, choice.scene, (name, defence, picture.key), describe)
        show_heat("duel", fresh, choice, options, pressed=pressed, messages=messages)
        st.caption(
            as_text(
                description(defended.spec.defence)
                if defended.spec.defence
                else "The same network, trained or built differently: its change is drawn below."
            )
        )


def _plain_of() -> dict[str, str]:
    return HOST.plain_of | {name: record.plain for name, record in MODELS.items() if record.plain}


def _title(defence: str) -> str:
    return DEFENCES[defence].title if defence in DEFENCES else model_title(defence)


def _pick_defence() -> str:
    """A variant brings its own plain model, and choosing another model drops the variant."""

    def bring_plain_model() -> None:
        if (plain := _plain_of().get(st.session_state.defence, st.session_state.model)) != st.session_state.model:
            st.session_state.model = plain
            follow_model()

    set_first_choice()
    if _plain_of().get(st.session_state.setdefault("defence", FIRST_DEFENCE), model := st.session_state.model) != model:
        st.session_state.defence = FIRST_DEFENCE
    chosen: str = control("model", "defence").selectbox(
        "Defence or variant",
        [*DEFENCES, *_plain_of()],
        format_func=_title,
        key="defence",
        on_change=bring_plain_model,
        **KEPT,
    )
    return chosen


def _defended(model: "Classifier", defence: str) -> "Classifier":
    from onepix_core.defences.defend import defend

    return defend(model, defence) if defence in DEFENCES else wait_for_model(defence)


def _describe(defended_still: Frame, heat: Heat, over: bool) -> dict[str, Any]:
    scene, ((plain_title, plain), (title, defended)) = heat.scene, heat.race.lanes.items()
    assert defended.model
    model, still = defended.model, still_frame(scene.goal, scene.clean)
    replay = lane_view(
        Lane(""), defended_still, model.labels, title="Defended, given 1’s pixels", colour=NEUTRAL, uncharted=True
    )
    verdict = None
    if over and plain.result and defended.result:
        duel = Duel.of(plain.result, defended.result, model)
        text, note = duel.verdict
        verdict = {"outcome": defended.result.outcome, "text": text, "note": note}
        replay["frames"].append(replay["frames"][0] | {"queries": plain.result.queries, "edits": plain.result.edits})
        replay["outcome"] = {"kind": "fooled" if duel.replay_fools else "held", "text": duel.replay_in_words}
    return {
        "headline": "Attacking both…" if heat.job else "Press Attack both.",
        "lanes": [
            lane_view(plain, still, scene.labels, title=f"Plain: {plain_title}", colour=SERIES[0]),
            lane_view(defended, defended_still, model.labels, title=f"Defended: {title}", colour=SERIES[1]),
            replay,
        ],
        "verdict": verdict,
    }
