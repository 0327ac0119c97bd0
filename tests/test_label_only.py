"""Models that give only a label, or only their top few scores."""

import json
import re

import numpy as np
import pytest
from scipy.special import softmax

from onepix_core import OnepixError, Result, attack, defend, vulnerability_map
from onepix_core.reporting.verdict import caveat, verdict
from tests.toys import LABELS, constant, grey, needs_three, paint_by_hand, scores, spied, toy, weak_spot


def label_only(function, size=12, **options):
    return toy(lambda images: function(images).argmax(axis=1), size, outputs="label", **options)


def top(function, count):
    def listed(images):
        shares = softmax(function(images), axis=1)
        return [{LABELS[index]: row[index] for index in np.argsort(-row)[:count]} for row in shares]

    return toy(listed, outputs="top")


def linear(seed, lead, side=16):
    """Scores in which pixels add up exactly, and the least count that passes `lead`."""
    weights = np.random.default_rng(seed).standard_cauchy((side, side, 3)).clip(-30, 30) / 30 / 255
    gains = np.sort(np.maximum(weights * 155, weights * -100).sum(axis=2).ravel())[::-1]
    least = 1 + int((gains.cumsum() <= lead).sum())
    return lambda images: scores(lead, ((images - 100.0) * weights).sum(axis=(1, 2, 3)), -50), least


def test_labels_alone_come_near_the_least_count():
    ratios = []
    for function, least in (linear(seed, 2.5) for seed in range(3)):
        result = attack(label_only(function, 16), grey(16, 16), pixels="auto", budget=1500)
        assert result.settings.optimizer.name == "boundary"
        assert function(result.image[None]).argmax() == 1
        ratios.append(len(result.edits) / least)
    assert 1 <= np.mean(ratios) < 1.7


def test_one_pixel_is_found_far_sooner_than_by_trying_each():
    results = [attack(label_only(weak_spot), grey(), seed=seed) for seed in range(5)]
    assert {edit[:2] for result in results for edit in result.edits} == {(8, 3)}
    assert np.mean([result.found_at for result in results]) < 100  # of 12 * 12 * 8 corner edits, four work


def test_a_success_with_too_many_edits_is_never_shown_as_one():
    model, spy = spied(lambda images: needs_three(images).argmax(axis=1), outputs="label")
    result = attack(model, grey(), pixels=2, budget=200)
    assert needs_three(np.array(spy.seen)).argmax(axis=1).any()
    assert (result.success, result.found_at, result.queries) == (False, None, len(spy.seen) - 2)
    assert all(frame.best < 0 and len(frame.edits) <= 2 for frame in result.frames)
    assert re.fullmatch(r"Not fooled within 200 tries and [\d.]+ s \(seeing only the label\)\.", verdict(result))


def test_a_target_that_noise_never_gives_is_reached():
    def wants_a_blue_patch(images):
        blue = (images == (0, 0, 255)).all(axis=3)[:, :6, :6].sum(axis=(1, 2))
        return scores(2.5, np.minimum((images != 100).any(axis=3).sum(axis=(1, 2)), 19.5), blue)

    result = attack(label_only(wants_a_blue_patch), grey(), pixels="auto", target="frog", budget=1500)
    assert result.success
    assert wants_a_blue_patch(result.image[None]).argmax() == 2
    assert "by chance" in caveat(attack(label_only(constant), grey(), target="frog", budget=40))


def test_squares_grey_edits_and_defences():
    assert len(attack(label_only(needs_three), grey(), size=2).edits) == 1
    grey_result = attack(label_only(weak_spot, channels=1), grey())
    assert grey_result.edits == [(8, 3, 255, 255, 255)]
    repaired = attack(defend(label_only(weak_spot), "repair"), grey(), pixels="auto", budget=400)
    assert (repaired.success, len(repaired.edits), repaired.gives) == (True, 2, "label")


def test_dots_that_survive_an_upload_are_found_from_labels():
    def fears_bright_patches(images):
        return scores(1.0, (images.mean(axis=3) > 170).sum(axis=(1, 2)) / 6)

    result = attack(label_only(fears_bright_patches, 16), grey(64, 64), robust=True, size=3, budget=500)
    assert (result.success, result.settings.optimizer.name) == (True, "boundary")
    assert len(result.edits) <= 6


@pytest.mark.parametrize("optimizer", ["hotspot", "de", "guided"])
def test_an_optimizer_that_needs_scores_is_refused(optimizer):
    with pytest.raises(OnepixError, match=r"only a label.*boundary"):
        attack(label_only(weak_spot), grey(), optimizer=optimizer)


def test_no_confidence_is_made_up_even_after_saving():
    result = Result.from_json(attack(label_only(weak_spot), grey()).to_json())
    assert verdict(result).startswith("Fooled: 1 pixel of 144 turned cat into dog, after")
    assert "seeing only the label" in verdict(result)
    assert "%" not in verdict(result) + caveat(result)
    assert (result.frames[0].bars, result.frames[-1].bars) == (((0, 1),), ((0, 0), (1, 1)))


@pytest.mark.parametrize("count", [1, 2])
def test_top_scores_keep_a_slope_while_the_winner_is_unlisted(count):
    def frog_from_behind(images):
        return scores(6.0, 2.0, 0.9 * (images != 100).any(axis=3).sum(axis=(1, 2)) - 1)

    result = attack(top(frog_from_behind, count), grey(), pixels="auto", target="frog", budget=600)
    assert (result.success, len(result.edits), result.settings.optimizer.name) == (True, 8, "hotspot")


def test_a_verdict_quotes_only_the_listed_scores():
    fooled, held = attack(top(weak_spot, 1), grey()), attack(top(constant, 1), grey(), budget=30)
    before, after = softmax(weak_spot(np.stack([grey(), fooled.image])), axis=1)
    assert f"cat ({before[0]:.0%}) into dog ({after[1]:.0%})" in verdict(fooled)
    assert verdict(held).endswith("(seeing only the top scores). The closest attempt left cat at 95%.")
    assert [index for index, _ in held.frames[-1].bars] == [0]


def test_a_map_of_labels_has_the_true_flips_and_no_margins():
    found = vulnerability_map(label_only(weak_spot), grey())
    assert np.array_equal(found.flips, vulnerability_map(toy(weak_spot), grey()).flips)
    assert weak_spot(paint_by_hand(grey(), [found.edit(8, 3)], 1)[None]).argmax() == 1
    stored = json.loads(found.to_json())
    assert (stored["gives"], stored["margins"], stored["clean_margin"]) == ("label", None, None)
