"""Dots on the photo itself, which must survive being handled."""

import io
import json
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from torch import nn
from torchvision import transforms

from onepix_core import Classifier, OnepixError, Result, attack, defend, load_image
from onepix_core.attacks import survival as judging
from onepix_core.attacks.defaults import most_calls
from onepix_core.images.encoding import jpeg_bytes
from onepix_core.images.handling import Handling
from onepix_core.images.resizing import Resize
from onepix_core.optimizers.table import OPTIMIZERS
from onepix_core.reporting.verdict import caveat, verdict
from onepix_core.search.goal import Goal
from onepix_core.search.handled_copies import HandledCopies
from onepix_core.search.threat import Threat
from tests.toys import LABELS, constant, grey, scores, spied, toy

SIDE = 16
PHOTO = grey(60, 80)


class Redness(nn.Module):
    """Dog rises with the red, and frog with the green, in the middle of the picture. Each takes a few 2×2 dots."""

    def forward(self, images):
        red, green, blue = images[:, :, 3:13, 3:13].sum(dim=(2, 3)).T
        return torch.stack([torch.full_like(red, 10), red - blue, 0.6 * (green - blue)], dim=1)


def redness(images):
    return Redness()(torch.tensor(images).permute(0, 3, 1, 2) / 255).numpy()


def white_box():
    return Classifier.from_module(Redness(), input_size=SIDE, labels=LABELS)


def on_a_site(photo):
    """Handled and preprocessed with nothing of onepix's."""
    ImageOps.contain(Image.fromarray(photo), (70, 70)).save(file := io.BytesIO(), "WEBP", quality=85)
    seen = transforms.CenterCrop(SIDE)(transforms.Resize(SIDE)(Image.open(file)))
    return LABELS[redness(np.array(seen)[None]).argmax()]


@pytest.fixture(scope="module")
def found():
    return attack(white_box(), PHOTO, robust=True, budget=300)


def test_a_few_dots_in_the_part_that_the_model_sees_fool_another_pipeline(found):
    assert (found.success, found.settings.pixels, found.settings.optimizer.name) == (True, "auto", "guided")
    assert (on_a_site(PHOTO), on_a_site(found.photo)) == ("cat", "dog")
    changed = (found.photo != PHOTO).any(axis=2)
    assert found.photo.dtype == np.uint8 and changed.mean() == found.upload.area
    assert not changed[:, :10].any() and not changed[:, 70:].any()
    assert 3 <= len(found.edits) <= 5  # a dot adds at most 4 to the 10 that dog needs
    assert found.frames[-1].needed == len(found.edits) and found.found_at <= found.queries <= 300
    assert len(found.upload.copies) == 20 and found.survival >= 0.9
    assert f"{len(found.edits)} dots on" in verdict(found) and "of 20 handled copies" in verdict(found)


def test_the_answer_is_that_on_the_saved_file(found):
    file = Image.open(io.BytesIO(jpeg_bytes(found.photo)))
    assert (file.format, file.size, dict(file.getexif())) == ("JPEG", (80, 60), {})
    assert np.array_equal(found.image, white_box().resize(np.array(file)))
    assert np.allclose(found.after, redness(found.image[None])[0], atol=1e-4)


def test_a_seed_repeats_it_and_a_run_file_keeps_all_but_the_photo(found):
    again = attack(white_box(), PHOTO, robust=True, budget=300)
    assert np.array_equal(again.photo, found.photo) and again.survival == found.survival
    opened = Result.from_json(found.to_json())
    assert opened.photo is None and "photo" not in json.loads(found.to_json())
    assert (verdict(opened), opened.survival, opened.threat) == (verdict(found), found.survival, found.threat)


def test_a_run_file_with_a_class_that_the_model_lacks_is_refused(found):
    stored = json.loads(found.to_json())
    stored["upload"]["copies"][0]["answer"] = 3
    with pytest.raises(OnepixError, match="classes"):
        Result.from_json(json.dumps(stored))


@pytest.mark.parametrize("options", [{"target": "frog"}, {"pixels": 8}, {"optimizer": "hotspot", "budget": 600}])
def test_a_target_a_fixed_count_and_black_box(options):
    result = attack(white_box(), PHOTO, robust=True, **{"budget": 300} | options)
    assert result.success and on_a_site(result.photo) == options.get("target", "dog")
    assert len(result.edits) <= 8


def test_through_a_defence():
    model = defend(white_box(), "median")
    result = attack(model, PHOTO, robust=True, pixels=12, size=3, budget=600)
    assert result.success and not result.settings.optimizer.white_box
    assert model.predict([result.photo])[0].argmax() != 0


@pytest.mark.parametrize("optimizer", [name for name, kind in OPTIMIZERS.items() if not kind.white_box])
@pytest.mark.parametrize("budget", [1, 50])
def test_every_handled_copy_is_a_query_and_a_model_that_holds_is_not_fooled(optimizer, budget):
    model, spy = spied(constant)
    result = attack(model, PHOTO, robust=True, pixels=2, optimizer=optimizer, budget=budget)
    assert (result.outcome, result.survival, result.found_at, result.queries) == ("held", 0, None, budget)
    clean, file_and_copies = (1, 1 + 3), 1 + 2 * 20
    assert len(spy.seen) - budget - file_and_copies in clean and len(spy.seen) <= most_calls(result.settings)


def test_a_file_that_fools_the_model_is_no_success_if_its_copies_do_not():
    def sharp_eyed(images):
        return scores(0.9, np.ptp(images.astype(int), axis=3).max(axis=(1, 2)) / 255)

    result = attack(toy(sharp_eyed, SIDE), grey(SIDE, SIDE), robust=True, pixels=1, size=1, budget=100)
    assert (result.outcome, result.success, result.found_at) == ("fragile", False, None)
    assert verdict(result).startswith("Fooled, but not reliably") and "90%" in caveat(result)
    assert not any(frame.needed for frame in result.frames)


def test_a_success_that_fails_the_last_check_gives_way_to_a_larger_one(monkeypatch):
    judged, honest = [], judging.survival

    def harsh_at_first(*arguments):
        copies, left_out = honest(*arguments)
        judged.append((arguments[3], {copy.handling for copy in copies}))
        return (copies if len(judged) > 1 else tuple(c.model_copy(update={"fooled": False}) for c in copies)), left_out

    monkeypatch.setattr(judging, "survival", harsh_at_first)
    result = attack(white_box(), PHOTO, robust=True, budget=300)
    (small, first), (large, second) = judged
    assert result.success and result.photo is large and (large != PHOTO).sum() > (small != PHOTO).sum()
    assert not first & second and result.frames[-1].needed == len(result.edits)


def test_handlings_that_the_clean_photo_fails_are_left_out_and_replaced():
    edged = grey(100, 100)
    edged[:, :2] = 255  # a trim of 2% or more takes it away
    model = toy(lambda images: scores(images[:, :, 0].mean(axis=(1, 2)) - 104, 0), SIDE)
    handlings = judging.fresh_handlings(edged.shape, np.random.default_rng(0))
    copies, left_out = judging.survival(model, Goal(true_class=0), edged, grey(100, 100), handlings)
    assert left_out > 5 and (len(copies) == 20 or len(copies) + left_out == 40)
    assert all(copy.fooled and copy.handling.trim[0] < 0.02 for copy in copies)


def test_stop_keeps_the_smallest_success_so_far():
    stop = Event()
    result = attack(
        white_box(), PHOTO, robust=True, stop=stop, on_progress=lambda _, frames: frames[-1].needed and stop.set()
    )
    assert (result.stop_reason, result.success) == ("stopped", True)


def test_an_image_that_is_already_wrong_is_left_alone():
    result = attack(white_box(), PHOTO, robust=True, label="dog")
    assert (result.outcome, result.edits, result.survival) == ("already-wrong", [], None)


@given(
    st.tuples(st.integers(40, 160), st.integers(40, 160)),
    st.sampled_from([1, 0.875]),
    st.booleans(),
    st.tuples(st.integers(0, 20), st.integers(0, 12)),
)
def test_a_dot_on_the_photo_is_where_the_model_finds_it(shape, crop, squash, place):
    resize, threat, edits = Resize((16, 24), crop, "bilinear", squash), Threat(1, 4, True), [(*place, 255, 255, 255)]
    black = np.zeros((*shape, 3), np.uint8)
    seen, meant = resize(threat.on_photo(black, resize, edits)), threat.image(resize(black), edits)
    assert np.abs(seen.astype(int) - meant).max() < 150


@pytest.mark.parametrize("seed", range(5))
def test_a_gradient_on_a_handled_copy_is_moved_back_to_the_dot(seed):
    copies = HandledCopies(
        grey(300, 500) * 0, Resize((96, 128), 0.875), Threat(1, 6, True), np.random.default_rng(seed)
    )
    (handling,) = copies.draw(1)
    back = copies.unshifted(np.float32(copies.views([(100, 12, 255, 255, 255)], [handling])[0]), handling)[..., 0]
    rows, columns = np.indices(back.shape) + 0.5
    assert np.allclose([np.average(each, weights=back**2) for each in (columns, rows)], (103, 15), atol=0.6)


@given(st.tuples(st.integers(1, 3000), st.integers(1, 40)), st.integers(0, 99))
def test_a_handling_never_enlarges_a_photo_or_empties_it(shape, seed):
    handling = Handling.random(shape, np.random.default_rng(seed))
    copy = handling(Image.fromarray(grey(*shape)))
    assert 0 < max(copy.shape[:2]) <= min(1600, max(shape)) and 60 <= handling.quality <= 95


def test_the_command_writes_the_full_size_file_without_its_location(onepix, cifar_cnn):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[1], exif[0x0112] = "N", 6
    Image.open("in.png").resize((320, 256)).rotate(90, expand=True).save("phone.jpg", quality=95, exif=exif)
    code, printed = onepix("attack phone.jpg --robust --budget 200 --out x.jpg --json")
    told, file = json.loads(printed), Image.open("x.jpg")
    assert (code, told["success"], told["robust"], file.size) == (0, True, True, (320, 256))
    assert b"Exif" not in Path("x.jpg").read_bytes() and told["survival"] >= 0.9
    assert cifar_cnn.labels[cifar_cnn.predict([load_image("x.jpg")])[0].argmax()] == told["after"]["label"]
    assert ".jpg" in onepix("attack phone.jpg --robust --out x.png")[0]
