"""The attack's settings as widgets. An optimizer's own widgets are made from its fields."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.reporting.names import optimizer_title
from onepix_core.ui.parts.binding import bind, bind_number
from onepix_core.ui.parts.controls import control
from onepix_core.ui.work.settings import ChosenSettings, ranges

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

PIXELS_HELP = "The most edits allowed. With a size above 1, each is a square of several pixels."
AUTO_HELP = "Uses as many as it takes to fool the model, then spends the rest of the tries on taking them away."
ROBUST_HELP = (
    "Puts dots on the photo itself, and looks for ones that still work after the photo has been trimmed, shrunk and "
    "saved as a JPEG."
)


def pick_main_settings(chosen: ChosenSettings) -> None:
    with control("optimizer"):
        bind(st.selectbox, "Optimizer", chosen, "optimizer", options=OPTIMIZERS, format_func=optimizer_title)
        st.container(key="explanation").caption(OPTIMIZERS[chosen.optimizer].explanation)
    pick_edits_and_budget(chosen, robust_label="Survive an upload")


def pick_edits_and_budget(chosen: ChosenSettings, robust_label: str = "") -> None:
    """Only a page that gives `robust_label` has that switch."""
    with control("edits", "auto", gap=None):
        if robust_label:
            bind(st.toggle, robust_label, chosen, "robust", store=chosen.set_robust, help=ROBUST_HELP)
        bind(st.toggle, "Find the fewest pixels", chosen, "auto", help=AUTO_HELP)
    with control("edits", horizontal=True, wrap=False):
        if not chosen.auto:
            _pick_number("Pixels", chosen, "pixels", help=PIXELS_HELP)
        _pick_number("Size", chosen, "size", help="Each edit is a square of this side.")
        help = f"The most images shown to the model; up to {ranges()['budget'][1]:,} here."
        _pick_number("Tries", chosen, "budget", step=100, help=help)


def fill_unset(chosen: ChosenSettings, model: "Classifier") -> None:
    """The controls were drawn before the model had loaded, so they are drawn again."""
    if chosen.unset:
        chosen.fill_unset(model)
        st.rerun()


def pick_seed(chosen: ChosenSettings, **layout: Any) -> None:
    _pick_number("Seed", chosen, "seed", help="The same seed repeats a run.", **layout)


def pick_more_settings(chosen: ChosenSettings, labels: tuple[str, ...]) -> None:
    classes: dict[str, Any] = {"options": range(len(labels)), "format_func": labels.__getitem__}
    bind(st.selectbox, "Target class", chosen, "target", optional=True, placeholder="Any wrong class", **classes)
    with st.container(horizontal=True, wrap=False):
        pick_seed(chosen)
        _pick_number("Time limit (s)", chosen, "time_limit", optional=True, placeholder="None")
    if not chosen.auto:
        bind(st.toggle, "Look for the fewest within Pixels", chosen, "fewest")
    _pick_optimizer_settings(chosen)


def _pick_number(label: str, chosen: ChosenSettings, name: str, **options: Any) -> None:
    bind_number(label, chosen, name, ranges()[name], **options)


def _pick_optimizer_settings(chosen: ChosenSettings) -> None:
    name, kind = chosen.optimizer, OPTIMIZERS[chosen.optimizer]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{kind.title}**", width="stretch")
        st.button("Defaults", on_click=chosen.tune, args=(make_optimizer(name),))
        if kind.study_preset:
            st.button("The study’s settings", on_click=chosen.tune, args=(make_optimizer(name, preset="study"),))
    values = chosen.tuning.setdefault(name, make_optimizer(name).model_dump(exclude={"name"}))
    rules, columns = kind.model_json_schema()["properties"], st.columns(2)
    for index, field in enumerate(values):
        label, rule = field.replace("_", " ").capitalize(), rules[field]
        help, limits = rule["description"], rule.get("anyOf", [rule])[0]
        with columns[index % 2]:
            if "enum" in rule:
                bind(st.selectbox, label, values, field, options=rule["enum"], help=help)
            elif rule.get("type") == "number":
                low, high = float(rule["minimum"]), float(rule["maximum"])
                bind(st.slider, label, values, field, min_value=low, max_value=high, help=help)
            else:
                # Setting one field may settle another that was left open.
                empty = str(getattr(make_optimizer(name, values), field) or "As the model needs")
                ends, optional = (limits["minimum"], limits["maximum"]), "anyOf" in rule
                bind_number(label, values, field, ends, optional=optional, placeholder=empty, help=help)
