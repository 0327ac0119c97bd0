import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from onepix_core import OnepixError, attack, defend, load_image, load_model, vulnerability_map
from onepix_core.defences.proof import certify, prove
from onepix_core.images.gallery import cifar_sample
from onepix_core.images.masks import PAIRS, hidden_by, under_masks
from onepix_core.models.masked import vote
from onepix_core.reporting.lab.duel import Duel
from onepix_core.scoring.program import Program
from onepix_core.scoring.scorer import Scorer
from onepix_core.search.threat import ONE_PIXEL
from onepix_core.studies.saved import saved_study
from tests.toys import grey, scores, spied, toy, weak_spot

SIDE = 5
PALETTE = np.array(list(product((0, 128, 255), repeat=3)))
IMAGES = arrays(np.uint8, st.tuples(st.just(2), st.integers(1, 9), st.integers(1, 9), st.just(3)))


def with_every_pixel_changed(image, colours=PALETTE):
    places = list(np.ndindex(image.shape[:2]))
    changed = np.repeat(image[None], len(places) * len(colours), axis=0)
    for each, (place, colour) in zip(changed, product(places, colours), strict=True):
        each[place] = colour
    return changed


def planted(seed):
    """A random linear model in which three pixels weigh far more than the rest."""
    rng = np.random.default_rng(seed)
    weights = rng.normal(size=(SIDE * SIDE, 3, 3))
    weights[rng.choice(SIDE * SIDE, 3, replace=False)] *= 12
    return toy(lambda images: (images.reshape(len(images), -1) / 255 - 0.5) @ weights.reshape(-1, 3), SIDE)


@given(IMAGES, st.sampled_from(PAIRS))
def test_a_masked_image_keeps_its_visible_pixels_and_owes_nothing_to_the_hidden_ones(images, pair):
    y, x = np.indices(images.shape[1:3])
    hidden = np.isin((x + 2 * y) % 5, pair)
    assert np.array_equal(hidden, hidden_by(pair, hidden.shape))
    images[1, ~hidden] = images[0, ~hidden]
    first, second = under_masks(images, pair)
    assert np.array_equal(first, second)
    assert np.array_equal(first[~hidden], images[0, ~hidden])


@pytest.mark.parametrize("pair", PAIRS)
def test_filling_in_restores_a_flat_image_exactly_and_a_slope_nearly(pair):
    assert np.array_equal(under_masks(grey()[None], pair)[0], grey())
    slope = np.repeat((5 * np.indices((16, 20)).sum(axis=0))[None, ..., None], 3, axis=3).astype(np.uint8)
    assert abs(under_masks(slope, pair).astype(int) - slope)[:, 2:-2, 2:-2].max() <= 2


@given(arrays(np.int64, (15, 6), elements=st.integers(0, 2)), st.integers(0, 4))
def test_whatever_the_other_masks_say_the_one_that_hides_the_pixel_wins(classes, hiding):
    said = {pair: np.full(6, 1) if hiding in pair else row for pair, row in zip(PAIRS, classes, strict=True)}
    asked = []

    def under_pair(pair, which):
        asked.extend(product([pair], which))
        return said[pair][which]

    assert vote(np.array([said[mask, mask] for mask in range(5)]), under_pair).tolist() == [1] * 6
    assert len(asked) == len(set(asked))


def test_no_pixel_of_any_colour_changes_a_proved_answer_and_some_change_unproved_ones():
    proved = plainly_fooled = unproved_and_fooled = 0
    for seed in range(60):
        plain, rng = planted(seed), np.random.default_rng(seed)
        masked = defend(plain, "masking")
        image = (rng.integers(40, 216, 3) + rng.integers(-40, 40, (SIDE, SIDE, 3))).astype(np.uint8)
        proof, changed = prove(masked, image), with_every_pixel_changed(image)
        assert masked.predict([image]).argmax() == proof.answer
        fooled = (masked.answers(changed).classes != proof.answer).any()
        assert not (fooled and certify(masked, image))
        proved += proof.holds
        plainly_fooled += proof.holds and (plain.answers(changed).classes != proof.answer).any()
        unproved_and_fooled += fooled
    assert min(proved, plainly_fooled, unproved_and_fooled) >= 10


def test_a_lead_that_rounding_could_undo_is_no_proof():
    def led_by(lead):
        return defend(toy(lambda images: scores(np.full(len(images), 1 + lead), 1.0)), "masking")

    assert (certify(led_by(1e-5), grey()), certify(led_by(0.01), grey())) == (False, True)


def test_a_model_that_gives_only_labels_can_be_proved_in_15_passes():
    model, spy = spied(lambda images: weak_spot(images).argmax(axis=1), outputs="label")
    masked = defend(model, "masking")
    assert certify(masked, grey())
    assert len(spy.seen) == 15
    assert (masked.answers(with_every_pixel_changed(grey(), [(255, 0, 0)])).classes == 0).all()


def test_a_proof_needs_the_masking_and_says_so():
    for model in (toy(weak_spot), defend(toy(weak_spot), "repair")):
        with pytest.raises(OnepixError, match="needs the masking"):
            certify(model, grey())


@pytest.fixture(scope="module")
def certified():
    return load_model("cifar-cnn-certified")


def test_no_corner_colour_fools_the_bundled_model_on_a_proved_image_that_fools_the_plain_one(certified, opening_image):
    assert certify(certified, opening_image)
    assert not vulnerability_map(certified, opening_image).flips.any()


def test_fast_scoring_recomputes_only_a_few_pixels_under_each_mask(certified, opening_image, monkeypatch):
    changed, around = [], Program.around

    def spy(program, base, images):
        changed.extend((images != base.image).any(axis=3).sum(axis=(1, 2)))
        return around(program, base, images)

    monkeypatch.setattr(Program, "around", spy)
    images = ONE_PIXEL.images(opening_image, ONE_PIXEL.space((32, 32)).random(24, np.random.default_rng(0)))
    fast = Scorer(certified, opening_image, 500).settled(images)
    assert np.allclose(fast.logits, certified.answers(images).logits, atol=1e-4)
    assert len(changed) == 5 * len(images)
    assert max(changed) <= 7


def test_the_saved_study_is_of_the_bundled_weights_and_one_pixel_fools_no_proved_image(certified):
    study = saved_study("proof")
    for clean in study.attackable[:20]:
        image = load_image(cifar_sample()[clean.image].path)
        assert certify(certified, image) == clean.proved
        assert certified.answer(image).top_lead == pytest.approx(clean.lead, abs=0.01)
    fooled = (row for row in study.rows if row.success and row.threat == ONE_PIXEL)
    assert not any(study.clean[row.image, row.model].proved for row in fooled)


def test_a_duel_claims_a_proof_only_against_one_pixel():
    plain = toy(weak_spot)
    masked = defend(plain, "masking")

    def verdict(**threat):
        results = (attack(model, grey(), budget=300, **threat) for model in (plain, masked))
        return Duel.of(*results, masked, prove(masked, grey())).verdict[0]

    assert verdict() == "Proved: no single pixel, of any colour, can change the answer “cat”."
    assert "falls to 1 square of 3×3, which its proof does not cover" in verdict(size=3)
    assert "Proved" not in verdict(pixels=2)


def test_the_command_puts_the_masking_on_and_says_what_is_proved(onepix):
    code, text = onepix("certify in.png --model cifar-cnn-certified")
    assert (code, "in.png: Proved: no single pixel" in text, "--defence" in text) == (0, True, False)
    assert "nothing is proved of it without --defence masking" in onepix("certify .")[1]
    code, text = onepix("certify missing.png in.png --json")
    assert "missing.png" in code
    assert json.loads(text)["label"] == json.loads(onepix("predict in.png --defence masking --json")[1])["label"]
