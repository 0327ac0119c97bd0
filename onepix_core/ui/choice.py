"""A chosen model and picture, and what the one makes of the other."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.ui import model_store
from onepix_core.ui.image_picker import Picture
from onepix_core.ui.model_picker import wait_for_model
from onepix_core.ui.page import as_text
from onepix_core.ui.player import Scene

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier


@dataclass(frozen=True)
class Choice:
    model: "Classifier"
    picture: Picture
    label: str | None
    scene: Scene


def load_choice(name: str, picture: Picture) -> Choice | None:
    """None, with the reason on the page, if the model cannot be had."""
    try:
        model = wait_for_model(name)
        label = picture.label if picture.label in model.labels else None
        if st.session_state.get("scene", (None,))[0] != (name, picture.key):
            st.session_state.scene = ((name, picture.key), _scene(model, picture, label))
    except OnepixError as error:
        st.error(as_text(error))
        if model_store.may_load(name):
            st.button("Try again", on_click=model_store.forget, args=(name,))
        return None
    st.session_state.last_fit = model.fit  # so that an upload is decoded once, not twice
    return Choice(model, picture, label, st.session_state.scene[1])


def _scene(model: "Classifier", picture: Picture, label: str | None) -> Scene:
    from onepix_core.search.attack import choose_goal

    original = picture.fitted(model.fit)
    before = model.clean_logits(original)
    goal = choose_goal(model, before, label, None)
    return Scene(model.labels, original, before, goal, photo_uri=picture.photo_uri, credit=picture.credit)
