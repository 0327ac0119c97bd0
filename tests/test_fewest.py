"""The search for the fewest pixels, on models whose least count is known by construction."""

import json
from threading import Event

import numpy as np
import pytest
import torch
from torch import nn

from onepix_core import Classifier, OnepixError, Result, attack, defend
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.reporting.verdict import caveat
from tests.toys import LABELS, constant, grey, needs_three, scores, spied, toy, weak_spot


def linear(seed, lead, side=16):
    """A model, and the least count: pixels add up exactly, so the best are those that gain most."""
    weights = np.random.default_rng(seed).standard_cauchy((3, side, side)).clip(-30, 30) / 30
    module = nn.Sequential(nn.Flatten(), nn.Linear(weights.size, 3))
    with torch.no_grad():
        module[1].weight.zero_()[1] = torch.tensor(weights).flatten()
        module[1].bias.copy_(torch.tensor([lead, -weights.sum() * 100 / 255, -50]))
    gains = np.sort(np.maximum(weights * 155, weights * -100).sum(axis=0).ravel() / 255)[::-1]
    return Classifier.from_module(module, input_size=side, labels=LABELS), 1 + int((gains.cumsum() <= lead).sum())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("lead", [0.2, 3, 15])
def test_guided_finds_the_least_count_of_a_linear_model(seed, lead):
    model, least = linear(seed, lead)
    result = attack(model, grey(16, 16), pixels="auto", budget=400)
    assert (result.success, len(result.edits), result.settings.optimizer.name) == (True, least, "guided")
    assert model.predict([result.image]).argmax() == 1


@pytest.mark.parametrize("optimizer", [name for name, kind in OPTIMIZERS.items() if not kind.white_box])
@pytest.mark.parametrize("needed", [1, 7, 40])
def test_every_optimizer_counts_up_and_then_down_to_what_is_needed(optimizer, needed):
    model, spy = spied(lambda images: scores(needed - 0.5, (images != 100).any(axis=3).sum(axis=(1, 2))))
    result = attack(model, grey(), optimizer=optimizer, pixels="auto", budget=900)
    assert (result.success, result.changed_pixels) == (True, needed)
    assert len(spy.seen) - 2 == result.queries <= 900
    assert ("fewer may exist" in caveat(result)) == (needed > 1)
    counts = [len({(x, y) for x, y, *_ in frame.edits}) for frame in result.frames if frame.best > 0]
    assert counts == sorted(counts, reverse=True)


def test_black_box_hotspot_comes_near_the_least_count():
    model, least = linear(0, 6)
    result = attack(toy(model.forward, 16), grey(16, 16), pixels="auto", budget=4000)
    assert result.settings.optimizer.name == "hotspot"
    assert least <= len(result.edits) <= 1.3 * least


def test_a_stop_keeps_the_smallest_success_so_far():
    def stop_at_a_success(_, frames):
        if frames[-1].best > 0:
            stop.set()

    stop, (model, least) = Event(), linear(0, 15)
    result = attack(model, grey(16, 16), pixels="auto", stop=stop, on_progress=stop_at_a_success)
    assert (result.success, result.stop_reason) == (True, "stopped")
    assert len(result.edits) > least


def test_targets_defences_squares_and_caps():
    assert len(attack(linear(0, 3)[0], grey(16, 16), pixels="auto", target="dog").edits) == linear(0, 3)[1]
    assert attack(linear(0, 15)[0], grey(16, 16), pixels="auto", size=3, budget=300).success
    repaired = attack(defend(toy(weak_spot), "repair"), grey(), pixels="auto")
    assert (repaired.success, len(repaired.edits)) == (True, 2)
    assert not attack(toy(needs_three), grey(), pixels=2, fewest=True, budget=200).success
    capped = attack(linear(0, 15)[0], grey(16, 16), optimizer="guided", pixels=5, fewest=True, budget=90)
    assert (capped.success, len(capped.edits), capped.queries) == (False, 5, 90)


@pytest.mark.parametrize("budget", [1, 3, 4, 7, 50])
def test_the_budget_holds_however_small(budget):
    assert attack(linear(0, 500)[0], grey(16, 16), pixels="auto", budget=budget).queries == budget
    assert attack(toy(constant), grey(), pixels="auto", budget=budget).queries == budget


def test_the_command_and_the_run_file(onepix, tmp_path):
    assert "--pixels auto" in onepix("attack in.png --budget 5")[1]
    record = json.loads(onepix("attack in.png --pixels auto --json --save-run run.json")[1])
    assert (record["pixels"], record["optimizer"], record["success"]) == ("auto", "guided", True)
    assert Result.from_json((tmp_path / "run.json").read_bytes()).settings.pixels == "auto"
    with pytest.raises(OnepixError, match="pixels should be"):
        attack(toy(constant), grey(), pixels="few")


def test_guided_tries_single_pixels_first_on_a_small_picture(cifar_cnn, opening_image):
    assert attack(cifar_cnn, opening_image, budget=100).success
    assert len(attack(cifar_cnn, opening_image, pixels="auto").edits) == 1
