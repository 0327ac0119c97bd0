"""The attack's settings as widgets. An optimizer's own widgets are made from its fields."""

from typing import Any

import streamlit as st

from onepix_core.attacks.examples import Example
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.ui.hosting import MAX_TRIES
from onepix_core.ui.parts.controls import control

MAX_EDITS, MAX_SIZE, MAX_SEED, MAX_SECONDS = 100, 64, 2**31, 3600.0
PIXELS_HELP = "The most edits allowed. With a size above 1, each is a square of several pixels."
KEPT: dict[str, Any] = {"persist_state": "session"}


def use_settings(example: Example, optimizer: Optimizer) -> None:
    st.session_state.update(example.model_dump(exclude={"sample"}), target=None, time_limit=None, fewest=False)
    st.session_state.budget = min(example.budget, MAX_TRIES())
    _use_optimizer(optimizer)


def pick_main_settings() -> dict[str, Any]:
    with control("optimizer"):
        name = st.selectbox("Optimizer", OPTIMIZERS, key="optimizer", format_func=lambda n: OPTIMIZERS[n].title, **KEPT)
        st.container(key="explanation").caption(OPTIMIZERS[name].explanation)
    return pick_edits_and_budget()


def pick_edits_and_budget(prefix: str = "") -> dict[str, Any]:
    """A page with a `prefix` has values of its own."""
    with control("edits", horizontal=True, wrap=False):
        return {
            "pixels": st.number_input("Pixels", 1, MAX_EDITS, key=f"{prefix}pixels", help=PIXELS_HELP, **KEPT),
            "size": st.number_input(
                "Size", 1, MAX_SIZE, key=f"{prefix}size", help="Each edit is a square of this side.", **KEPT
            ),
            "budget": st.number_input(
                "Tries",
                1,
                MAX_TRIES(),
                step=100,
                key=f"{prefix}budget",
                help=f"The most images shown to the model; up to {MAX_TRIES():,} here.",
                **KEPT,
            ),
        }


def pick_seed(**layout: Any) -> int:
    seed: int = st.number_input("Seed", 0, MAX_SEED, key="seed", help="The same seed repeats a run.", **KEPT, **layout)
    return seed


def pick_more_settings(labels: tuple[str, ...]) -> dict[str, Any]:
    target = st.selectbox(
        "Target class",
        range(len(labels)),
        index=None,
        format_func=labels.__getitem__,
        placeholder="Any wrong class",
        key="target",
        **KEPT,
    )
    with st.container(horizontal=True, wrap=False):
        seed = pick_seed()
        time_limit = st.number_input(
            "Time limit (s)", 0.1, MAX_SECONDS, value=None, step=1.0, placeholder="None", key="time_limit", **KEPT
        )
    fewest = st.toggle("After a success, look for fewer pixels", key="fewest", **KEPT)
    optimizer = _pick_optimizer_settings(st.session_state.optimizer)
    return {
        "optimizer": optimizer,
        "seed": seed,
        "target": target,
        "time_limit": time_limit,
        "fewest": fewest,
    }


def _pick_optimizer_settings(name: str) -> Optimizer:
    kind = OPTIMIZERS[name]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{kind.title}**", width="stretch")
        st.button("Defaults", on_click=_use_optimizer, args=(make_optimizer(name),))
        if kind.study_preset:
            st.button("The study’s settings", on_click=_use_optimizer, args=(make_optimizer(name, preset="study"),))
    values = {}
    fields = {field: rule for field, rule in kind.model_json_schema()["properties"].items() if field != "name"}
    columns = st.columns(2)
    for index, (field, rule) in enumerate(fields.items()):
        key, label, column = f"{name}.{field}", field.replace("_", " ").capitalize(), columns[index % 2]
        st.session_state.setdefault(key, rule["default"])
        common = {"key": key, "help": rule["description"], **KEPT}
        if "enum" in rule:
            values[field] = column.selectbox(label, rule["enum"], **common)
        elif "anyOf" in rule:
            low, high = (rule["anyOf"][0][end] for end in ("minimum", "maximum"))
            values[field] = column.number_input(label, low, high, None, placeholder="As the model needs", **common)
        elif rule["type"] == "integer":
            values[field] = column.number_input(label, rule["minimum"], rule["maximum"], **common)
        else:
            values[field] = column.slider(label, float(rule["minimum"]), float(rule["maximum"]), **common)
    return make_optimizer(name, values)


def _use_optimizer(optimizer: Optimizer) -> None:
    for field, value in optimizer.model_dump(exclude={"name"}).items():
        st.session_state[f"{optimizer.name}.{field}"] = value
