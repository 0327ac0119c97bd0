from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from onepix_core import OnepixError, defend
from onepix_core.defences.proof import certify, prove
from onepix_core.images.masks import PAIRS, hidden_by, under_masks
from onepix_core.models.masked import vote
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
