"""Choose a car and box it, see its colours beside the baselines', and attack its name."""

from dataclasses import replace
from functools import cache
from html import escape

import numpy as np
import streamlit as st
from PIL import Image

from onepix_core.arrays import Floats
from onepix_core.attacks.attack import choose_goal
from onepix_core.attacks.settings import DEFAULT_OPTIMIZER
from onepix_core.colour import samples
from onepix_core.colour.cars import squashed
from onepix_core.colour.lab_space import mean_colour, median_colour, to_hex
from onepix_core.colour.patches import cut, inside
from onepix_core.colour.recogniser import Recogniser
from onepix_core.colour.schemes import SCHEMES
from onepix_core.errors import OnepixError
from onepix_core.images.encoding import thumbnail_uri
from onepix_core.images.gallery import photographs
from onepix_core.images.reading import load_image
from onepix_core.reporting.colour import charts
from onepix_core.reporting.colour.summary import reading_in_words
from onepix_core.reporting.verdict import attacker_note
from onepix_core.ui.parts.attack_settings import pick_edits_and_budget
from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.charts import show_figure
from onepix_core.ui.parts.choice import show_problems
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.sent import offer_jpeg
from onepix_core.ui.parts.stage import show_stage
from onepix_core.ui.work.car import CarPhoto, CarState
from onepix_core.ui.work.picture import Picture
from onepix_core.ui.work.runs import Run
from onepix_core.ui.work.scene import Scene
from onepix_core.ui.work.state import visitor_state

UPLOAD, VIEWS = "Upload", ("What it sees", "The attack")
SHOWN_SIDE, KEPT_SIDE = 500, 1024
CAMERA_NOTE = (
    "A traffic camera frames each car a little differently, shrinks it and stores a JPEG, as these copies were. "
    "The dots are in the file: stickers on a real car, in changing light, were not tried."
)
_boxer = web_component("boxer")


@cache
def _recogniser() -> Recogniser:
    return Recogniser.load()


@cache
def _sample(name: str) -> CarPhoto:
    pixels, credit = samples.sample_photo(name), photographs()[samples.PHOTO].credit
    credit += "" if name == "Original" else "; recoloured, so synthetic"
    return CarPhoto(f"{name.lower()} car", pixels, thumbnail_uri(pixels, SHOWN_SIDE), samples.CAR_BOX, credit)


def show_recogniser() -> None:
    state = visitor_state().car

    def want_attack() -> None:
        state.view = VIEWS[1]
        state.runs.want()

    state.settings.optimizer = "guided" if state.settings.robust else DEFAULT_OPTIMIZER  # this page has no choice
    if state.settings.unset:
        state.settings.fill_unset(_recogniser().classifier)
    left, right = st.container(key="controls").columns([1, 3], gap="medium")
    with left:
        with control("image"):
            photo = _pick_photo(state)
        pick_edits_and_budget(state.settings, robust_label="Survive a traffic camera’s compression")
        st.button("Run attack", type="primary", width="stretch", on_click=want_attack, disabled=photo is None)
        st.container(key="notes").caption(
            f"This model knows only: {', '.join(_recogniser().card.names)}. An attack must change that name; another "
            f"shade does not count. Beige, tan and brown overlap, as do grey, silver and white, so a swap among those "
            f"is a cheap win. {attacker_note(state.settings.robust)}"
        )
    with right:
        messages = st.container(key="messages")
        bind(st.segmented_control, "View", state, "view", options=VIEWS, required=True, label_visibility="collapsed")
        if photo is None:
            st.info("Upload a photo of a car, or pick one of the sample cars.")
        elif state.view == VIEWS[0]:
            _show_colours(state, photo)
        else:
            _show_attack(state, photo)
    with messages:
        show_problems(state.runs.problems)


def _pick_photo(state: CarState) -> CarPhoto | None:
    """None until there is an upload to show."""

    def take_upload() -> None:
        if not (file := st.session_state.car_file):
            state.photos.pop(UPLOAD, None)
            return
        try:
            picture = Image.fromarray(load_image(file.getvalue()))
        except OnepixError as error:
            state.runs.problems.append(str(error))
            return
        picture.thumbnail((KEPT_SIDE, KEPT_SIDE))
        pixels = np.array(picture)
        state.photos[UPLOAD] = CarPhoto(file.name, pixels, thumbnail_uri(pixels, SHOWN_SIDE), (0, 0, *picture.size))
        state.view = VIEWS[0]

    bind(st.pills, "Car", state, "source", options=(*samples.NAMES, UPLOAD), required=True, wrap=True)
    if state.source != UPLOAD:
        return state.photos.setdefault(state.source, _sample(state.source))
    st.file_uploader("A photo of a car", key="car_file", on_change=take_upload)
    if photo := state.photos.get(UPLOAD):
        st.caption(f"Showing {as_text(photo.title)}.")
    return photo


def _show_colours(state: CarState, photo: CarPhoto) -> None:
    height, width = photo.pixels.shape[:2]

    def take_box() -> None:
        left, top, right, bottom = map(int, st.session_state.boxer.box)
        if inside((left, top, right, bottom), (0, 0, width, height)):
            state.photos[state.source] = replace(photo, box=(left, top, right, bottom))

    car, model = cut(photo.pixels, photo.box), _recogniser()
    (reading,) = model.read([car])
    picture, answer = st.container(key="colours").columns([9, 11], gap="medium")
    with picture:
        _boxer(
            key="boxer", data={"image": photo.uri, "size": (width, height), "box": photo.box}, on_box_change=take_box
        )
        st.caption(f"Drag a box round the car. Arrow keys move it, and with Shift resize it. {as_text(photo.credit)}")
    with answer:
        st.header(as_text(f"The camera {'is' if reading.unsure else 'says'} {reading_in_words(reading)}"), anchor=False)
        found = (
            _swatch(lab, f"Score {score:.2f}") for lab, score in zip(reading.colours, reading.strengths, strict=True)
        )
        baselines = _swatch(median_colour(car), "Box’s median") + _swatch(mean_colour(car), "Box’s mean")
        st.html(
            '<div class="swatches"><p>The network’s top colours</p><p>With no network</p>'
            f"{''.join(found)}{baselines}</div>"
        )
        st.caption("Its scores over the colour space: a larger dot is a higher score.")
        figure = charts.scores_over_the_space(SCHEMES[model.card.experiment.scheme], reading.scores)
        show_figure(figure, "Scores over the colour space")


def _swatch(lab: Floats, caption: str) -> str:
    colour = to_hex(lab)
    return (
        f'<figure><i style="background: {colour}"></i><figcaption>{escape(caption)}<br>{colour}</figcaption></figure>'
    )


def _show_attack(state: CarState, photo: CarPhoto) -> None:
    model = _recogniser().classifier
    car, robust = cut(photo.pixels, photo.box), state.settings.robust
    original = model.resize(car) if robust else squashed(car, model.input_size[0])
    clean = model.answer(original)
    goal = choose_goal(model, original, clean, None)
    scene = Scene(model.labels, original, clean, goal, state.settings.size, photo.uri, photo.credit)
    setup = state.settings.setup(model.name, Picture.of(f"{photo.title}, as boxed", car))
    if state.runs.wanted:
        state.runs.start(Run(setup, scene), model)
    shown = show_stage(state.runs, setup, state.settings, scene)
    if shown and shown.result.upload:
        st.caption(CAMERA_NOTE)
        with control("files", width=320):
            offer_jpeg(shown)
