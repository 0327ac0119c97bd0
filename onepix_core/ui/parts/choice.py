"""A chosen model and picture, and what the one makes of the other."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

from onepix_core.attacks.examples import Example, examples
from onepix_core.errors import OnepixError
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.models.registry import DEFAULT_MODEL, OFFERED, is_bundled
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.ui.parts.attack_settings import use_settings
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.image_picker import Picture, choose_sample, pick_image
from onepix_core.ui.parts.model_picker import pick_model, show_problem, wait_for_model
from onepix_core.ui.parts.player import Scene

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

ATTACK_PAGE = "pages/1_Attack.py"


@dataclass(frozen=True)
class Choice:
    model: "Classifier"
    picture: Picture
    label: str | None
    scene: Scene


def pick_model_and_image() -> tuple[str, Picture]:
    set_first_choice()
    with control("model"):
        name = pick_model(on_change=follow_model)
    with control("image"):
        return name, pick_image()


def set_first_choice() -> None:
    if "picture" not in st.session_state:
        use_example(DEFAULT_MODEL, examples()[DEFAULT_MODEL])
        if OFFERED:
            st.session_state.model = next(iter(OFFERED))
            follow_model()


def use_example(model: str, example: Example, optimizer: Optimizer | None = None) -> None:
    st.session_state.model = model
    choose_sample(example.sample)
    use_settings(example, optimizer or make_optimizer(example.optimizer))


def run_on_attack_page(model: str, example: Example, optimizer: Optimizer | None = None) -> None:
    use_example(model, example, optimizer)
    st.session_state.run_wanted = True
    st.switch_page(ATTACK_PAGE)


def follow_model() -> None:
    """A new model brings its own example, unless the visitor has chosen a picture that suits it."""
    name, key = st.session_state.model, st.session_state.picture.key
    st.session_state.target = None
    suggested = key in {example.sample for example in examples().values()}
    small = is_bundled(name) or (name in OFFERED and max(OFFERED[name].input_size) <= 32)
    if small:
        if suggested and key not in cifar_sample():
            use_example(name, examples()[DEFAULT_MODEL])
    elif name in examples() and (suggested or key in cifar_sample()):
        use_example(name, examples()[name])
    elif key in cifar_sample():
        choose_sample(next(iter(photographs())))


def load_choice(name: str, picture: Picture) -> Choice | None:
    """None, with the reason on the page, if the model cannot be had."""
    try:
        model = wait_for_model(name)
        label = picture.label if picture.label in model.labels else None
        if st.session_state.get("scene", (None,))[0] != (name, picture.key):
            st.session_state.scene = ((name, picture.key), _scene(model, picture, label))
    except OnepixError as error:
        show_problem(error, name)
        return None
    st.session_state.last_fit = model.resize  # so that an upload is decoded once, not twice
    return Choice(model, picture, label, st.session_state.scene[1])


def _scene(model: "Classifier", picture: Picture, label: str | None) -> Scene:
    from onepix_core.attacks.attack import choose_goal

    original = picture.fitted(model.resize)
    clean = model.answer(original)
    goal = choose_goal(model, original, clean, label)
    return Scene(model.labels, original, clean, goal, photo_uri=picture.photo_uri, credit=picture.credit)
