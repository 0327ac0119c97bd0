"""The Attack page: choices on the left, the search on the right."""

from dataclasses import replace
from typing import TYPE_CHECKING

import streamlit as st

from onepix_core.attacks.examples import examples
from onepix_core.errors import OnepixError
from onepix_core.optimizers.table import make_optimizer
from onepix_core.reporting.about import rare_settings
from onepix_core.reporting.verdict import attacker_note
from onepix_core.ui.attack.run_files import offer_files, recognise_opened_picture
from onepix_core.ui.attack.saliency import show_saliency
from onepix_core.ui.attack.sharing import finish_link
from onepix_core.ui.parts.attack_settings import fill_unset, pick_main_settings, pick_more_settings
from onepix_core.ui.parts.choice import Choice, load_choice, pick_model_and_image, show_problems
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.stage import show_stage
from onepix_core.ui.work.runs import Run
from onepix_core.ui.work.state import State, visitor_state

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

LISTED_CLASSES = 20


def show_attack_page() -> None:
    state = visitor_state()
    left, right = st.container(key="controls").columns([1, 3], gap="medium")
    with left:
        pick_model_and_image(state)
        pick_main_settings(state.settings)
        st.button("Run attack", type="primary", width="stretch", on_click=state.runs.want)
        extras, notes = control("more"), st.container(key="notes")
    messages, stage, below = right.container(key="messages"), right.container(), right.container(key="below")

    with messages:
        choice = load_choice(state)
        if choice:
            fill_unset(state.settings, choice.model)
        finish_link(state, choice.model if choice else None)
    if choice:
        recognise_opened_picture(state, choice.model.resize)
        with extras:
            _show_extras(state, choice.model.labels)
        notes.caption(f"{_known_classes(choice.model)} {attacker_note(state.settings.robust)}")
        if state.runs.wanted:
            _start(state, choice)
    state.runs.wanted = False

    with stage:
        shown = show_stage(state.runs, state.setup, state.settings, choice.scene if choice else None)
    with messages:
        show_problems(state.runs.problems)
    maps, files = below.columns([5, 1], gap="medium")
    with files, control("files"):
        offer_files(state, shown)
    with maps, control("saliency"):
        _show_why(shown, choice)


def _show_extras(state: State, labels: tuple[str, ...]) -> None:
    """Settings in the popover would be forgotten, so those that are set are named below it."""
    chosen, example = state.settings, examples().get(state.model)
    usual_seed = example.seed if example else chosen.seed

    def clear() -> None:
        chosen.target, chosen.time_limit, chosen.fewest, chosen.seed = None, None, False, usual_seed
        chosen.tune(make_optimizer(chosen.optimizer))

    with st.container(horizontal=True, wrap=False):
        with st.popover("More settings", width="stretch"), st.container(width=420):
            pick_more_settings(chosen, labels)
        if example:
            help = "An image and settings picked to succeed."
            st.button("Example", on_click=state.use_example, args=(state.model, example), help=help)
    named = rare_settings(state.setup.settings, None if chosen.target is None else labels[chosen.target])
    if named := named + [f"seed {chosen.seed}"] * (chosen.seed != usual_seed):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="also-set"):
            st.markdown(f"**Also set:** {as_text(', '.join(named))}", width="stretch")
            st.button("Clear", type="tertiary", on_click=clear)


def _show_why(shown: Run | None, choice: Choice | None) -> None:
    if shown is None:
        st.caption("After a run, saliency maps here show where the model was looking, before and after.")
    elif choice and shown.made_with(choice.model):
        show_saliency(shown, choice.model)
    else:
        st.caption(f"Saliency maps need this run’s model, {as_text(shown.result.model)}, which is not here.")


def _start(state: State, choice: Choice) -> None:
    from onepix_core.attacks.attack import choose_goal

    setup, scene, example = state.setup, choice.scene, examples().get(state.model)
    try:
        goal = choose_goal(choice.model, scene.original, scene.clean, scene.goal.true_class, setup.target)
    except OnepixError as error:
        state.runs.problems.append(str(error))
        return
    picked = example is not None and (
        (setup.picture.key, setup.settings.optimizer, setup.settings.threat, setup.target)
        == (example.sample, make_optimizer(example.optimizer), (example.pixels, example.size, False, False), None)
    )
    state.runs.start(Run(setup, replace(scene, goal=goal, size=setup.settings.size), picked), choice.model)


def _known_classes(model: "Classifier") -> str:
    if len(model.labels) > LISTED_CLASSES:
        return f"This model knows only {len(model.labels):,} classes, listed under More settings."
    return f"This model knows only: {as_text(', '.join(model.labels))}."
