"""Pages show only what a model told."""

import numpy as np
import pytest

from onepix_core import attack
from onepix_core.models.registry import OFFERED
from onepix_core.reporting.race import lane_ending
from onepix_core.ui.parts.player import finished
from onepix_core.ui.work.scene import Scene
from onepix_core.ui.work.state import State
from tests.toys import grey, needs_three, toy


def label(images):
    return needs_three(images).argmax(axis=1)


def top_one(images):
    return np.eye(3)[label(images)] * 0.7


@pytest.mark.parametrize(
    ("function", "outputs", "texts", "ending"),
    [
        (label, "label", ["was its answer", "its answer"], ": dog"),
        (top_one, "top", ["70% → –", "– → 70%"], ": cat not listed, dog 70%"),  # noqa: RUF001
    ],
)
def test_bars_hold_no_score_that_the_model_did_not_give(function, outputs, texts, ending):
    result = attack(toy(function, outputs=outputs), grey(), pixels=5, budget=100, optimizer="random")
    bars = finished("", Scene.of(result), result)["frames"][-1]["bars"]
    assert [(bar["label"], bar["text"]) for bar in bars] == list(zip(("cat", "dog"), texts, strict=True))
    assert lane_ending(result).endswith(ending)


def test_every_page_opens_on_optimizers_that_can_search_a_label(monkeypatch):
    monkeypatch.setitem(OFFERED, "mine", model := toy(label, outputs="label"))
    state = State()
    state.use_model("mine")
    for name in {state.settings.optimizer, state.attacker, state.inspect.rival, *state.racers}:
        assert attack(model, grey(), pixels=5, budget=100, optimizer=name).success
