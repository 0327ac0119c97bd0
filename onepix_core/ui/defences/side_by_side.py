"""The same attack on the plain and the defended model, live."""

from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

from onepix_core.defences.table import DEFENCES
from onepix_core.errors import OnepixError
from onepix_core.models.registry import CERTIFIED_MODEL, MODELS
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.reporting.about import about
from onepix_core.reporting.defences import description
from onepix_core.reporting.lab.duel import Duel
from onepix_core.reporting.names import model_title, optimizer_title
from onepix_core.reporting.palette import NEUTRAL, SERIES
from onepix_core.reporting.proof import proof_in_words
from onepix_core.search.history import Frame, still_frame
from onepix_core.studies.race import Lane, Race
from onepix_core.ui.defences.proof import proof_of, show_proof
from onepix_core.ui.hosting import HOST
from onepix_core.ui.parts.attack_settings import pick_edits_and_budget, pick_seed
from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.choice import load_choice, pick_model_and_image
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.lanes import lane_view, race_setup, show_race
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.model_picker import wait_for_model
from onepix_core.ui.work.live_race import LiveRace
from onepix_core.ui.work.state import FIRST_DEFENCE, State, visitor_state

if TYPE_CHECKING:
    from onepix_core.defences.proof import Proof
    from onepix_core.models.classifier import Classifier

BLACK_BOX = [name for name, kind in OPTIMIZERS.items() if not kind.white_box]


def show_side_by_side() -> None:
    state = visitor_state()
    left, right = st.container(key="controls").columns([1, 3], gap="medium")
    with left:
        _pick_defence(state)
        pick_model_and_image(state)
        pick_edits_and_budget(state.settings)
        with control("optimizer", horizontal=True, wrap=False):
            bind(st.selectbox, "Optimizer", state, "attacker", options=BLACK_BOX, format_func=optimizer_title)
            pick_seed(state.settings, width=98)
        pressed = st.button("Attack both", type="primary", width="stretch") or state.wants_duel
        state.wants_duel = False
    messages = right.container(key="messages")
    with messages:
        if not (choice := load_choice(state)):
            return
        try:
            defended = _defended(choice.model, state.defence)
            proof = proof_of(defended, choice.scene.original) if _has_masks(defended) else None
        except OnepixError as error:
            st.error(as_text(error))
            return
    race = Race({model_title(state.model): Lane(state.attacker), _title(state.defence): Lane(state.attacker, defended)})
    describe = partial(_describe, still_frame(choice.scene.goal, defended.answer(choice.scene.original)), proof)
    with right:
        fresh = LiveRace(race, race_setup(state, state.attacker), choice.scene, describe)
        live = show_race("defences", fresh, choice.model, pressed=pressed, messages=messages)
        if proof:
            over = live.job and not live.job.running and live.has_subject_of(fresh)
            show_proof(defended, choice.scene.original, next(iter(live.race.lanes.values())).result if over else None)
            return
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


def _pick_defence(state: State) -> None:
    """A variant brings its own plain model, and choosing another model drops the variant."""

    def store(defence: str) -> None:
        state.defence = defence
        if (plain := _plain_of().get(defence, state.model)) != state.model:
            state.use_model(plain)

    if state.model == CERTIFIED_MODEL:  # it has its defence already, so it cannot be the plain one
        store(CERTIFIED_MODEL)
    if _plain_of().get(state.defence, state.model) != state.model:
        state.defence = FIRST_DEFENCE
    with control("model", "defence"):
        options = [*DEFENCES, *_plain_of()]
        bind(st.selectbox, "Defence or variant", state, "defence", store=store, options=options, format_func=_title)


def _defended(model: "Classifier", defence: str) -> "Classifier":
    from onepix_core.defences.defend import defend

    return defend(model, defence) if defence in DEFENCES else wait_for_model(defence)


def _has_masks(model: "Classifier") -> bool:
    from onepix_core.models.masked import Masked

    return isinstance(model, Masked)


def _describe(defended_still: Frame, proof: "Proof | None", live: LiveRace, over: bool) -> dict[str, Any]:
    scene, ((plain_title, plain), (title, defended)) = live.scene, live.race.lanes.items()
    assert defended.model
    model, still = defended.model, still_frame(scene.goal, scene.clean)
    view = partial(lane_view, labels=scene.labels, gives=scene.clean.gives)
    replay = view(Lane(""), defended_still, title="Old attack, replayed", colour=NEUTRAL, uncharted=True)
    verdict = None
    if over and plain.result and defended.result:
        duel = Duel.of(plain.result, defended.result, model, proof)
        text, note = duel.verdict
        verdict = {"outcome": defended.result.outcome, "text": text, "note": note}
        replay["frames"].append(replay["frames"][0] | {"queries": plain.result.queries, "edits": plain.result.edits})
        replay["outcome"] = {"kind": "fooled" if duel.replay_fools else "held", "text": duel.replay_in_words}
    proved = f"{proof_in_words(proof, model.labels)} " if proof and proof.holds else ""
    return {
        "headline": "Attacking both…" if live.job else f"{proved}Press Attack both.",
        "about": about(live.setup.model, live.setup.picture.title, live.setup.settings, defence=title),
        "lanes": [
            view(plain, still, title=f"Plain: {plain_title}", colour=SERIES[0]),
            view(defended, defended_still, title=f"Defended: {title}", colour=SERIES[1]),
            replay,
        ],
        "verdict": verdict,
    }
