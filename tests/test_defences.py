import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from onepix_core import OnepixError, Result, attack, audit, defend, load_image, suspects
from onepix_core.defences import filters
from onepix_core.defences.censor import Censor, oddness
from onepix_core.defences.table import DEFENCES
from onepix_core.images.gallery import cifar_sample
from onepix_core.models.answers import Answers
from onepix_core.optimizers.hotspot import Hotspot
from onepix_core.reporting.verdict import verdict
from onepix_core.scoring.scorer import Scorer
from onepix_core.search.threat import Threat
from tests.toys import constant, grey, paint_by_hand, read_table, scores, spied, toy, weak_spot, write_images

IMAGES = arrays(np.uint8, st.tuples(st.integers(1, 2), st.integers(2, 6), st.integers(2, 6), st.just(3)))
RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], bool)[None, :, :, None]


def speckled(count, spread=20):
    return list(np.random.default_rng(0).integers(100 - spread, 100 + spread, (count, 12, 12, 3), np.uint8))


@given(IMAGES)
def test_the_filters_equal_scipys(images):
    assert np.array_equal(filters.median(images), ndimage.median_filter(images, (1, 3, 3, 1), mode="mirror"))
    low, high = (f(images, footprint=RING, mode="mirror") for f in (ndimage.minimum_filter, ndimage.maximum_filter))
    assert np.array_equal(filters.repair(images), images.clip(low, high))


@given(IMAGES)
def test_oddness_is_the_distance_to_the_most_like_neighbour(images):
    image, found = images[0].astype(int), oddness(images)[0]
    for y, x in np.ndindex(found.shape):
        changes = [image[y, x] - image[p] for p in np.ndindex(found.shape) if max(abs(p[0] - y), abs(p[1] - x)) == 1]
        assert found[y, x] == min(abs(change).max() + np.ptp(change) for change in changes)


@pytest.mark.parametrize("name", DEFENCES)
@pytest.mark.parametrize(("pixels", "size"), [(1, 1), (3, 2)])
def test_fast_scores_through_a_defence_equal_its_plain_ones(cifar_cnn, opening_image, name, pixels, size):
    model = defend(cifar_cnn, name)
    candidates = Threat(pixels, size).space((32, 32)).random(40, np.random.default_rng(0))
    candidates[:, :-1] = candidates[0, :-1]
    for batch in (candidates, np.tile([[[0, 0, *opening_image[0, 0]]]], (16, 1, 1))):
        images, score = (
            np.stack([paint_by_hand(opening_image, e, size) for e in batch]),
            Scorer(model, opening_image, 500),
        )
        fast, plain = Answers.joined(score(images)), model.answers(images)
        assert np.allclose(fast.logits, plain.logits, atol=1e-4)
        assert (fast.alarm.tolist(), score.is_fast) == (plain.alarm.tolist(), True)


@pytest.mark.parametrize("name", DEFENCES)
def test_each_defence_stops_a_lone_pixel_and_none_stops_a_large_square(name):
    model = defend(toy(weak_spot), name, clean=speckled(20))
    assert attack(toy(weak_spot), grey()).success
    assert not attack(model, grey(), budget=1500).success
    beaten = attack(model, grey(), size=3)
    assert beaten.success
    assert model.labels[model.predict([beaten.image]).argmax()] == "dog"
    assert Result.from_json(beaten.to_json()).success


@pytest.mark.parametrize("name", ["repair", "censor"])
def test_hotspot_sets_pixels_side_by_side_against_defences_that_stop_only_lone_ones(name):
    result = attack(defend(toy(weak_spot), name, clean=speckled(20)), grey(), pixels=2, budget=300)
    (x, y, *_), (other_x, other_y, *_) = result.edits
    assert (result.success, abs(x - other_x), y) == (True, 1, other_y)


def test_a_flagged_attack_is_no_success_but_a_mild_one_that_slips_under_is():
    touchy = toy(lambda images: scores(120.0, images[..., 0].max(axis=(1, 2))))
    model = defend(touchy, "censor", clean=speckled(20))
    loud = attack(model, grey(), optimizer=Hotspot(reach=255), budget=100)
    assert not loud.success
    assert "censor flagged" in verdict(loud)
    assert suspects(model, loud.image) == [loud.edits[0][:2]]
    quiet = attack(model, grey(), budget=100)
    assert quiet.success
    assert suspects(model, quiet.image) == []
    assert "false alarm" in verdict(attack(model, loud.image))
    assert (loud.outcome, loud.labels) == ("rejected", touchy.labels)
    assert np.isnan(model.predict([loud.image, quiet.image])).all(axis=1).tolist() == [True, False]
    with pytest.raises(OnepixError, match="no class called"):
        attack(model, grey(), target="flagged")


@given(st.integers(1, 255), st.integers(1, 8), st.integers(1, 6), st.integers(1, 5))
def test_disguised_edits_stay_within_the_image_the_count_and_the_reach(reach, run, pixels, size):
    model, spy = spied(constant)
    attack(model, grey(), optimizer=Hotspot(reach=reach, run=run), pixels=pixels, size=size, budget=30)
    change = abs(np.array(spy.seen, int) - 100)
    assert change.max() <= reach
    assert change.any(axis=3).sum(axis=(1, 2)).max() <= pixels * size**2


def test_the_censors_false_alarms_on_other_clean_images_are_as_stated():
    rng = np.random.default_rng(0)
    images = rng.normal(128, rng.uniform(2, 40, (3000, 1, 1, 1)), (3000, 6, 6, 3)).clip(0, 255).astype(np.uint8)
    flagged = Censor.set_on(images[:1000], 0.1).suspects(images[1000:]).any(axis=(1, 2))
    assert flagged.mean() == pytest.approx(0.1, abs=0.025)
    with pytest.raises(OnepixError, match="at least 99 clean images"):
        Censor.set_on(images[:98], 0.01)


def test_the_commands_take_a_defence(onepix):
    edit = json.loads(onepix("attack in.png --out out.png --json")[1])["edits"][0]
    answer = json.loads(onepix("predict out.png --defence censor --json")[1])
    assert (answer["label"], answer["suspects"]) == ("flagged", [edit[:2]])
    assert json.loads(onepix("attack in.png --defence median --budget 70 --json")[1])["model"] == "cifar-cnn+median"
    assert "add --defence censor" in onepix("attack in.png --false-alarms 1%")[0]
    assert "median, repair, censor" in onepix("attack in.png --defence blur")[0]


def test_an_audit_shows_before_and_after(cifar_cnn, tmp_path):
    samples = list(cifar_sample().values())[:20]
    folder = write_images(tmp_path / "in", {f"{s.label}/{s.path.name}": s.path.read_bytes() for s in samples})
    done = audit(
        cifar_cnn, folder, out=tmp_path / "out", pixels=2, budget=70, defence="censor", upload_sample=0, workers=1
    )
    before, after = done.findings
    assert done.rate == after.fooled.share
    model = defend(cifar_cnn, "censor", clean=[load_image(sample.path) for sample in samples])
    wins = [row for row in read_table(tmp_path / "out/attacks.csv") if row["success"] == "True"]
    flagged = [bool(suspects(model, load_image(tmp_path / "out" / row["attacked_image"]))) for row in wins]
    assert not any(caught for row, caught in zip(wins, flagged, strict=True) if row["model"] == after.model)
    text = " ".join(re.sub("<[^>]*>", " ", done.report.read_text(encoding="utf-8")).split())
    assert f"Old attacks flagged {sum(flagged)} of {len(before.successes)}" in text
    assert "set on 20 clean images" in text
