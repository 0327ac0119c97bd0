"""Widgets that show a field of the visitor's state, and write to it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from onepix_core.ui.work.state import visitor_state


def bind(
    widget: Callable[..., object],
    label: str,
    owner: object,
    name: str,
    *,
    store: Callable[[Any], None] | None = None,
    optional: bool = False,
    **options: Any,
) -> None:
    """Draw `widget` with the value of `owner.name`. The visitor's change is written there, or passed to `store`.

    A value that the app itself changes gets a new widget. The browser would keep the old value of one that it is not
    showing, as in a closed popover, and send that back as the visitor's choice.

    Args:
        owner: A part of the state: a dataclass or a dictionary.
        optional: Whether the widget can be cleared, to None.
    """
    fields = owner if isinstance(owner, dict) else vars(owner)
    value, widgets, identity = fields[name], visitor_state().widgets, f"{label}.{name}"
    edition, in_browser = widgets.get(identity, (0, value))
    edition += in_browser != value
    widgets[identity], key = (edition, value), f"{identity}.{edition}"

    def changed() -> None:
        if widgets[identity][0] != edition:  # after st.rerun, Streamlit can call back a widget that has been replaced
            return
        chosen = st.session_state[key]
        widgets[identity] = (edition, chosen)
        store(chosen) if store else fields.update({name: chosen})

    if optional and value is not None:  # Streamlit lets a widget be cleared only if its default is None
        st.session_state[key] = value
    if widget.__name__ == "selectbox":
        options["index"] = None if optional else list(options["options"]).index(value)
    else:
        options["default" if "options" in options else "value"] = None if optional else value
    widget(label, key=key, on_change=changed, **options)


def bind_number(label: str, owner: object, name: str, limits: tuple[float, float], **options: Any) -> None:
    """A number beyond `limits` becomes the nearest allowed. Streamlit's own would show it and keep the one before."""
    fields, (low, high) = owner if isinstance(owner, dict) else vars(owner), limits
    notice = f"{label}.{name}.notice"

    def store(number: float | None) -> None:
        fields[name] = None if number is None else min(max(number, low), high)
        if fields[name] != number:
            st.session_state[notice] = f"{label} can be from {low:,} to {high:,}, so it is now {fields[name]:,}."

    options.setdefault("step", type(low)(1))
    bind(st.number_input, label, owner, name, store=store, **options)
    if words := st.session_state.pop(notice, ""):  # from a fragment's callback, a toast would replace the page's styles
        st.toast(words)
