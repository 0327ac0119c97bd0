"""A chosen model and picture, and what the one makes of the other."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

from onepix_core.attacks.examples import Example
from onepix_core.errors import OnepixError
from onepix_core.models.registry import MODELS, is_bundled
from onepix_core.optimizers.base import Optimizer
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.image_picker import pick_image
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.model_picker import pick_model, show_problem, wait_for_model
from onepix_core.ui.work.picture import Picture
from onepix_core.ui.work.scene import Scene
from onepix_core.ui.work.state import State, visitor_state

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

ATTACK_PAGE = "pages/1_Attack.py"
PHOTO_MODEL = "resnet18"


@dataclass(frozen=True)
class Choice:
    model: "Classifier"
    scene: Scene


def pick_model_and_image(state: State) -> None:
    with control("model"):
        pick_model(state)
    with control("image"):
        pick_image(state)


def run_on_attack_page(model: str, example: Example, optimizer: Optimizer | None = None) -> None:
    state = visitor_state()
    state.use_example(model, example, optimizer)
    state.runs.want()
    st.switch_page(ATTACK_PAGE)


def show_problems(problems: list[str]) -> None:
    while problems:
        st.error(as_text(problems.pop(0)))


def load_choice(state: State) -> Choice | None:
    """Shows any problems. None, with the reason among them, if the model cannot be had."""
    show_problems(state.problems)
    name, picture = state.model, state.picture
    try:
        model = wait_for_model(name)
        if not state.scene or state.scene[0] != (name, picture.key):
            state.scene = ((name, picture.key), _scene(model, picture))
    except OnepixError as error:
        show_problem(error, name)
        return None
    state.fit = model.resize
    if is_bundled(name) and max(picture.shape) > max(model.input_size):
        _offer_photo_model(state)
    return Choice(model, state.scene[1])


def _offer_photo_model(state: State) -> None:
    def switch() -> None:
        state.find_fewest(PHOTO_MODEL, robust=state.settings.robust)

    record = MODELS[PHOTO_MODEL]
    with control("model", "offer", horizontal=True, vertical_alignment="center"):
        st.info("This model shrinks a photo to 32×32 pixels, and knows only ten classes.")
        help = f"It knows 1,000 classes, and is a download of {record.download_mb} MB on first use."
        st.button(f"Use {record.title}, a photo model", on_click=switch, help=help)


def _scene(model: "Classifier", picture: Picture) -> Scene:
    from onepix_core.attacks.attack import choose_goal

    original = picture.fitted(model.resize)
    clean = model.answer(original)
    goal = choose_goal(model, original, clean, picture.label if picture.label in model.labels else None)
    return Scene(model.labels, original, clean, goal, photo_uri=picture.photo_uri, credit=picture.credit)
