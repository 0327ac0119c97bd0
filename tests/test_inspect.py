"""The explanations, on networks whose weak spot and receptive field are known by construction."""

import json
from itertools import product
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import binomtest
from torch import nn

from onepix_core import Classifier, OnepixError, attack, load_image, vulnerability_map
from onepix_core.explain.accidents import ACCIDENTS, count_accidents
from onepix_core.explain.carry_over import HANDLINGS, transfer
from onepix_core.explain.duel import duel
from onepix_core.explain.painting import Attempt, Painting
from onepix_core.explain.ripple import layer_changes, ripple
from onepix_core.images.gallery import cifar_sample
from onepix_core.reporting import pictures
from onepix_core.reporting.explanations import map_summary
from onepix_core.reporting.painting import duel_verdict
from onepix_core.search.goal import Goal
from onepix_core.search.space import COLOUR_NAMES
from onepix_core.search.threat import Edit, Threat
from onepix_core.studies.rates import Rate
from tests.architectures import SIDE, random_model
from tests.toys import LABELS, constant, grey, needs_three, paint_by_hand, scores, spied, toy, weak_spot


def only_yellow_at_8_3(images):
    return scores(1.0, -1.0, 2.0 * (images[:, 3, 8] == (255, 255, 0)).all(axis=1))


def blank_painting(model, size=1, target=None):
    return Painting(grey(), Goal(true_class=0, target=target), Threat(1, size), [Attempt((), model.answer(grey()))])


def test_the_map_finds_the_planted_pixel_its_colour_and_its_class():
    found = vulnerability_map(toy(only_yellow_at_8_3, size=(6, 12)), grey(6, 12))
    assert np.argwhere(found.flips).tolist() == [[3, 8]]
    assert found.record()["flips"] == [{"x": 8, "y": 3, "colour": "yellow", "label": "frog"}]
    assert map_summary(found).startswith("1 of 72 pixels can flip cat")
    stored = json.loads(found.to_json())
    assert (stored["version"], stored["margins"][3][8], COLOUR_NAMES[stored["colours"][3][8]]) == (3, 1.0, "yellow")


def test_a_map_file_keeps_its_form():
    found = vulnerability_map(toy(only_yellow_at_8_3, size=(4, 9)), grey(4, 9))
    assert json.loads(found.to_json()) == json.loads((Path(__file__).parent / "stored/v3/map.json").read_bytes())


def test_the_map_takes_a_picture_in_any_form(tmp_path):
    model, picture = toy(weak_spot), Image.fromarray(grey())
    picture.save(tmp_path / "grey.png")
    for form in (tmp_path / "grey.png", picture, grey()[..., 0], torch.full((1, 3, 12, 12), 100 / 255)):
        assert np.array_equal(vulnerability_map(model, form).image, grey())
    with pytest.raises(OnepixError, match="from_module"):
        vulnerability_map(nn.Flatten(), picture)


def test_a_greyscale_model_gets_grey_edits_on_the_map_in_paint_and_by_accident():
    model, spy = spied(weak_spot, channels=1)
    found = vulnerability_map(model, grey())
    assert found.record()["flips"] == [{"x": 8, "y": 3, "colour": "white", "label": "dog"}]
    assert len(spy.seen) == 1 + 2 * 12 * 12
    painting = Painting(grey(), found.goal, found.threat, [Attempt((), model.answer(grey()))])
    painting.set(model, 1, 2, (255, 0, 0))
    assert painting.now.edits == ((1, 2, 76, 76, 76),)
    for kind in ACCIDENTS:
        *_, spoiled = count_accidents(model, grey(), kind, 3)
        assert (spoiled != 100).any()
        assert not np.ptp(spoiled, axis=2).any()


def test_the_map_equals_brute_force_on_the_untouched_module(cifar_cnn, opening_image):
    edits = [(x, y, *colour) for y, x, colour in product(range(32), range(32), product((0, 255), repeat=3))]
    images = np.stack([paint_by_hand(opening_image, [edit], 1) for edit in edits])
    with torch.no_grad():
        inputs = (torch.tensor(images).permute(0, 3, 1, 2) / 255 - 0.5) / 0.25
        logits = torch.cat([cifar_cnn.network.body(batch) for batch in inputs.split(64)]).numpy().reshape(32, 32, 8, 10)
    found = vulnerability_map(cifar_cnn, opening_image)
    margins = np.delete(logits, found.true_class, axis=3).max(axis=3) - logits[..., found.true_class]
    assert found.flips.any()
    assert np.array_equal(found.flips, (logits.argmax(axis=3) != found.true_class).any(axis=2))
    assert np.allclose(found.margins, margins.max(axis=2), atol=1e-4)


def test_a_stopped_map_covers_the_image_evenly_and_says_how_much_was_tried():
    stop = Event()
    model = toy(constant, size=64)
    found = vulnerability_map(model, grey(64, 64), stop=stop, on_progress=lambda done, _: done >= 64 and stop.set())
    assert found.tried.reshape(8, 8, 8, 8).sum(axis=(1, 3)).tolist() == [[1] * 8] * 8
    assert "0 of the 64 pixels tried" in map_summary(found)
    assert "1.56% of the positions" in map_summary(found)
    assert json.loads(found.to_json())["margins"][1][1] is None


def test_a_map_of_squares_flips_where_they_cover_the_planted_pixel_and_paint_agrees():
    model = toy(only_yellow_at_8_3)
    found = vulnerability_map(model, grey(), size=3)
    assert np.argwhere(found.flips).tolist() == [[y, x] for y in (1, 2, 3) for x in (6, 7, 8)]
    assert map_summary(found).startswith("9 of 100 squares of 3×3 can flip cat")
    cyan = (pictures.weak_spots(vulnerability_map(model, grey(), size=5)) == (0x5E, 0xF2, 0xFF)).all(axis=2)
    for y, x in np.ndindex(12, 12):
        painting = blank_painting(model, size=5)
        painting.set(model, x, y, (255, 255, 0))
        assert cyan[y, x] == (painting.now.answer.classes == 2)


def test_a_map_follows_its_target_past_an_easier_class():
    def dog_is_easy(images):
        return only_yellow_at_8_3(images) + scores(0.0, 9.0 * (images == 0).all(axis=3).any(axis=(1, 2)), 0.0)

    assert vulnerability_map(toy(dog_is_easy), grey()).flips_by_class() == [(1, 144)]
    found = vulnerability_map(toy(dog_is_easy), grey(), target="frog")
    assert found.record()["flips"] == [{"x": 8, "y": 3, "colour": "yellow", "label": "frog"}]
    assert map_summary(found).startswith("1 of 144 pixels can flip cat to the target, frog.")


def test_a_lone_flip_on_a_large_image_is_drawn_as_a_dot_round_it():
    model = toy(lambda images: scores(1.0, 2.0 * (images[:, 112, 112] == 0).all(axis=1)), size=224)
    found = vulnerability_map(model, grey(224, 224), time_limit=1e-9)
    for picture, colour in (
        (pictures.weak_spots(found), (0x5E, 0xF2, 0xFF)),
        (pictures.flipped_to(found), (0xE6, 0x9F, 0)),
    ):
        dot = np.argwhere((picture == colour).all(axis=2))
        assert (dot.min(axis=0).tolist(), dot.max(axis=0).tolist()) == ([109, 109], [115, 115])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "frog"}, "already wrong"),
        ({"label": "frog", "target": "dog"}, "already wrong"),
        ({"target": "cat"}, "must be a wrong class"),
        ({"size": 0}, "size should be greater than 0"),
        ({"size": 13}, "does not fit"),
        ({"time_limit": 0}, "time_limit should be greater than 0"),
    ],
)
def test_a_map_that_cannot_be_made_says_why(options, message):
    with pytest.raises(OnepixError, match=message):
        vulnerability_map(toy(weak_spot), grey(), **options)


def test_agreement_is_a_rank_correlation():
    found = vulnerability_map(toy(weak_spot), grey())
    assert found.agreement(np.exp(found.margins)) == pytest.approx(1)
    assert found.agreement(-found.margins) == pytest.approx(-1)
    assert found.agreement(np.ones_like(found.margins)) is None


@pytest.mark.parametrize("size", [2, 3])
def test_a_linear_models_gradient_agrees_fully_with_its_map_of_squares(size):
    weights = np.random.default_rng(0).random((12, 12))
    model = toy(lambda images: scores(9.0, ((images[..., 0] - 100.0) * weights).sum(axis=(1, 2)) / 1000))
    assert vulnerability_map(model, grey(), size=size).agreement(weights) == pytest.approx(1)


def test_the_ripple_fills_exactly_the_receptive_field():
    layers = [nn.Conv2d(3, 2, 3, padding=1), nn.Conv2d(2, 2, 5, padding=2), nn.AvgPool2d(2)]
    for layer in layers[:2]:
        nn.init.ones_(layer.weight)
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(128, 3))
    model = Classifier.from_module(network, input_size=16, labels=LABELS)
    found = layer_changes(model, grey(16, 16), paint_by_hand(grey(16, 16), [(9, 5, 255, 255, 255)], 1)[None])
    changed = [np.argwhere(layer.maps[0] > 1e-6) for layer in found]
    boxes = [(*places.min(axis=0), *places.max(axis=0)) for places in changed]
    assert boxes == [(5, 9, 5, 9), (4, 8, 6, 10), (2, 6, 8, 12), (1, 3, 4, 6)]
    assert found[0].sizes[0] == pytest.approx(155 / 100 / 16)


def test_a_transformers_ripple_starts_in_one_patch_and_then_reaches_all():
    image = np.random.default_rng(0).integers(0, 200, (SIDE, SIDE, 3), np.uint8)
    edited = paint_by_hand(image, [(40, 20, 255, 255, 255)], 1)
    _, patches, *blocks = layer_changes(random_model("vit-b16"), image, edited[None])
    assert np.argwhere(patches.maps[0] > 1e-6).tolist() == [[1, 2]]
    assert len(blocks) == 3
    assert (blocks[-1].maps > 0).all()


def test_the_ripples_second_pixel_has_the_same_colour_and_is_harmless(cifar_cnn, opening_image):
    result = attack(cifar_cnn, opening_image, budget=2000)
    spread = ripple(cifar_cnn, result)
    assert result.success
    assert spread.elsewhere[0, 2:].tolist() == list(result.edits[0][2:])
    assert cifar_cnn.predict([paint_by_hand(opening_image, spread.elsewhere, 1)]).argmax() == result.goal.true_class


def test_painting_sets_clears_undoes_and_counts_only_the_visitors_tries():
    model = toy(weak_spot)
    painting = blank_painting(model)
    painting.set(model, 0, 0, (1, 2, 3))
    painting.set(model, 8, 3, (255, 0, 0))
    assert np.array_equal(painting.image, paint_by_hand(grey(), [(0, 0, 1, 2, 3), (8, 3, 255, 0, 0)], 1))
    assert (painting.now.answer.classes, painting.best.number) == (1, 2)
    painting.clear(model, 8, 3)
    assert painting.now.answer.classes == 0
    painting.undo()
    assert painting.now.answer.classes == 1
    painting.borrow(model, attack(model, grey()).edits)
    assert painting.tries == 3


def test_clear_all_puts_a_success_aside_and_undo_brings_it_back():
    painting = blank_painting(model := toy(weak_spot))
    painting.set(model, 8, 3, (255, 0, 0))
    painting.clear_all(model)
    assert painting.best is None
    painting.undo()
    assert painting.best.number == 1
    painting.clear_all(model)
    for x in (7, 0):  # the first is closer, and stays the best through a Clear all
        painting.set(model, x, 3, (255, 0, 0))
        painting.clear_all(model)
    assert (painting.best.number, painting.tries) == (2, 3)


def test_a_success_with_fewer_edits_replaces_the_first():
    painting = blank_painting(model := toy(weak_spot))
    for x in (0, 8, 1):
        painting.set(model, x, 3, (255, 0, 0))
    painting.clear(model, 0, 3)
    assert painting.best.number == 2
    painting.clear(model, 1, 3)
    assert painting.best.number == 5


def test_tries_count_after_borrowing_but_the_attacks_pixel_earns_nothing():
    painting = blank_painting(model := toy(weak_spot))
    painting.borrow(model, [Edit(8, 3, 255, 0, 0)])
    painting.set(model, 0, 0, (255, 0, 0))
    assert (painting.tries, painting.now.answer.classes, painting.best) == (1, 1, None)
    painting.clear(model, 8, 3)
    painting.set(model, 8, 3, (254, 0, 0))
    assert (painting.tries, painting.best.number) == (3, 2)


@pytest.mark.parametrize(("later", "winner"), [(-1, "You win."), (0, "A draw."), (1, "Random guessing wins.")])
def test_the_duel_goes_to_the_fewer_tries(later, winner):
    model, spy = spied(lambda images: scores(0.5, (images[:, 3, :2] != 100).any(axis=(1, 2))))
    attack(model, grey(), optimizer="random", budget=500)
    changed = [image for image in spy.seen if (image != 100).any()]
    needed = next(number for number, image in enumerate(changed, 1) if (image[3, :2] != 100).any())
    painting = blank_painting(model)
    for miss in range(needed + later - 1):
        painting.set(model, 9, 9, (miss % 256, 0, 0))
        painting.clear_all(model)
    painting.set(model, 0, 3, (0, 0, 0))
    assert duel_verdict(duel(model, painting, "random")) == (
        f"{winner} With 1 pixel each, you fooled it in {needed + later} tries; "
        f"Random guessing fooled it in {needed} tries."
    )


@pytest.mark.parametrize(("x", "colour", "closer"), [(7, (255, 0, 0), "you are"), (0, (0, 0, 0), "Random guessing is")])
def test_with_no_success_in_as_many_tries_the_closer_leads(x, colour, closer):
    model = toy(lambda images: weak_spot(images) + scores(0.0, 0.1 * (images[..., 0] > 0).all(axis=(1, 2)), 0.0))
    painting = blank_painting(model, target=1)
    with pytest.raises(OnepixError, match="of your own first"):
        duel(model, painting, "random")
    for _ in range(4):
        painting.set(model, x, 3, colour)
        painting.clear_all(model)
    fought = duel(model, painting, "random")
    assert duel_verdict(fought).startswith(f"No winner yet; {closer} closer.")
    assert fought.level.queries == 4 < fought.rival.queries


def test_an_exact_pixel_survives_no_handling_and_a_broad_change_survives_all():
    exact = toy(only_yellow_at_8_3)
    result = attack(exact, grey())
    assert result.success
    assert {transfer(exact, result, name).outcome for name in HANDLINGS} == {"held"}
    bright = toy(lambda images: scores(105.0, images.mean(axis=(1, 2, 3)), 0.0))
    assert {transfer(bright, attack(bright, grey(), size=8), name).outcome for name in HANDLINGS} == {"fooled"}


@pytest.mark.parametrize(
    ("options", "outcomes"),
    [
        ({"label": "cat"}, ["fooled", "held", "already-wrong", "already-wrong"]),
        ({}, ["fooled", "held", "held", "fooled"]),
        ({"target": "frog"}, ["missed-target", "held", "held", "missed-target"]),
    ],
)
def test_with_no_label_another_model_is_judged_by_its_own_clean_answer(options, outcomes):
    def always_frog(images):
        return scores(np.zeros(len(images)), 0.0, 3.0)

    def dog_turns_cat(images):
        return weak_spot(images)[:, [1, 0, 2]]

    result = attack(toy(only_yellow_at_8_3), grey(), **options)
    others = (weak_spot, constant, always_frog, dog_turns_cat)
    assert [transfer(toy(other), result).outcome for other in others] == outcomes


def test_the_accident_rate_matches_the_odds():
    watches_a_quarter = toy(lambda images: scores(0.5, (images[:, :6, :6] == 0).any(axis=(1, 2, 3))))
    low, high = Rate(*count_accidents(watches_a_quarter, grey(), "dead", 1)[:2]).interval
    assert low < 0.25 < high < low + 0.1
    assert [Rate(*count_accidents(toy(needs_three), grey(), "hot", count)[:2]).share for count in (2, 3)] == [0, 1]


@pytest.mark.parametrize(("kind", "strength"), [("hot", 3), ("dead", 30), ("dust", 5)])
def test_accidents_on_the_fast_path_equal_those_of_the_untouched_model(cifar_cnn, kind, strength):
    images = [load_image(sample.path) for sample in cifar_sample().values()]
    least_sure = images[cifar_cnn.predict(images).max(axis=1).argmin()]
    plain = Classifier.from_function(cifar_cnn.forward, input_size=32, labels=cifar_cnn.labels)
    ours, expected = (Rate(*count_accidents(model, least_sure, kind, strength)[:2]) for model in (cifar_cnn, plain))
    assert ours == expected
    assert 0 < ours.hits < ours.total


@pytest.mark.parametrize("kind", ACCIDENTS)
def test_a_stronger_accident_spoils_more(kind):
    def damage(strength):
        model, spy = spied(constant)
        count_accidents(model, grey(), kind, strength)
        return abs(np.array(spy.seen) - 100.0).sum()

    assert 0 < 3 * damage(1) < damage(10)


@given(st.integers(1, 500).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total))))
def test_intervals_are_wilsons(counts):
    assert Rate(*counts).interval == pytest.approx(binomtest(*counts).proportion_ci(method="wilson"))
