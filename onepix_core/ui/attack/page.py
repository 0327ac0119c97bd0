"""The Attack page: choices on the left, the search on the right."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import streamlit as st

from onepix_core.attacks.examples import examples
from onepix_core.errors import OnepixError
from onepix_core.optimizers.table import make_optimizer
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.ui.attack.run_files import offer_files
from onepix_core.ui.attack.saliency import show_saliency
from onepix_core.ui.attack.sharing import finish_link
from onepix_core.ui.parts.attack_settings import pick_main_settings, pick_more_settings
from onepix_core.ui.parts.choice import Choice, load_choice, pick_model_and_image, use_example
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.runs import Run, Runs, visitor_runs
from onepix_core.ui.parts.stage import show_stage

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

LISTED_CLASSES = 20


def show_attack_page() -> None:
    runs = visitor_runs()
    left, right = st.container(key="controls").columns([1, 3], gap="medium")
    with left:
        name, picture = pick_model_and_image()
        options = pick_main_settings()
        st.button(
            "Run attack",
            type="primary",
            width="stretch",
            on_click=st.session_state.update,
            kwargs={"run_wanted": True},
        )
        extras = control("more", horizontal=True, wrap=False)
        notes = st.container(key="notes")
    messages, stage, below = right.container(key="messages"), right.container(), right.container(key="below")

    selection = (name, picture.key)
    with messages:
        choice = load_choice(name, picture)
    if link_problems := finish_link(choice.model if choice else None):
        listed = "".join(f"\n- {as_text(problem)}" for problem in link_problems)
        messages.error(f"This link was not run, since part of it cannot be used:{listed}")
    if choice:
        with extras.popover("More settings", width="stretch"), st.container(width=420):
            options |= pick_more_settings(choice.model.labels)
        if name in examples():
            extras.button(
                "Example",
                on_click=use_example,
                args=(name, examples()[name]),
                help="An image and settings picked to succeed.",
            )
        notes.caption(f"{_known_classes(choice.model)} {ATTACKER_NOTE}")
    try:
        if st.session_state.pop("run_wanted", False) and choice:
            _start(runs, choice, options, selection)
    except OnepixError as error:
        st.session_state.problem = error
    if problem := runs.collect() or st.session_state.pop("problem", None):
        messages.error(as_text(problem))

    keep_last = problem or not choice or (runs.last and runs.last.selection == selection)
    shown = runs.last if keep_last and not runs.active else None
    with stage:
        show_stage(runs, shown, choice.scene if choice else None)
    maps, files = below.columns([5, 1], gap="medium")
    with files, control("files"):
        offer_files(runs, shown, selection)
    with maps, control("saliency"):
        _show_why(shown, choice)


def _show_why(shown: Run | None, choice: Choice | None) -> None:
    if shown is None:
        st.caption("After a run, saliency maps here show where the model was looking, before and after.")
    elif choice and shown.made_with(choice.model):
        show_saliency(shown, choice.model)
    else:
        st.caption(
            f"Choose this run’s model, {as_text(shown.result.model)}, and open it again to see its saliency maps."
        )


def _start(runs: Runs, choice: Choice, options: dict[str, Any], selection: object) -> None:
    from onepix_core.attacks.attack import choose_goal

    goal = choose_goal(choice.model, choice.scene.original, choice.scene.clean, choice.label, options["target"])
    example = examples().get(choice.model.name)
    picked = example is not None and (
        choice.picture.key,
        options["optimizer"],
        options["pixels"],
        options["size"],
        options["target"],
    ) == (example.sample, make_optimizer(example.optimizer), example.pixels, example.size, None)
    run = Run(replace(choice.scene, goal=goal, size=options["size"]), selection, picked, choice.picture.sample)
    runs.start(run, choice.model, options | {"label": choice.label})


def _known_classes(model: "Classifier") -> str:
    if len(model.labels) > LISTED_CLASSES:
        return f"This model knows only {len(model.labels):,} classes, listed under More settings."
    return f"This model knows only: {as_text(', '.join(model.labels))}."
