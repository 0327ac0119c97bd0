"""An audit that looks for the fewest pixels, on toys whose fewest are known."""

import json
from functools import partial

import numpy as np
import pytest

from onepix_core import OnepixError, attack, load_image
from onepix_core import audit as whole_audit
from onepix_core.studies.journal import Journal
from tests.toys import grey, read_table, scores, toy, write_images

audit = partial(whole_audit, upload_sample=0)
NEEDS = (1, 2, 2, 5, 200)
"""A toy's picture has 144 pixels, so nothing fools it on the last."""
FACTORY = "from tests.test_audit_fewest import counting\nfrom tests.toys import toy\ndef make(): return toy(counting)"


def counting(images):
    """A flat picture of level n is a cat until n of its pixels change."""
    level = np.select([(images == n).all(axis=3).any(axis=(1, 2)) for n in NEEDS], NEEDS, max(NEEDS))
    return scores(level - 0.5, (images != level[:, None, None, None]).any(axis=3).sum(axis=(1, 2)))


@pytest.fixture
def flat(tmp_path):
    (tmp_path / "m.py").write_text(FACTORY)
    return write_images(tmp_path / "flat", {f"{n}.png": np.full_like(grey(), level) for n, level in enumerate(NEEDS)})


def test_by_default_it_finds_the_pixels_needed_and_leads_with_them(flat, tmp_path):
    done = audit(toy(counting), flat, out=tmp_path / "out", workers=1)
    rows, (finding,) = read_table(tmp_path / "out/attacks.csv"), done.findings
    assert [row["pixels_needed"] for row in rows] == ["1", "2", "2", "5", ""]
    assert {(row["pixels"], row["optimizer"], row["budget"]) for row in rows} == {("auto", "hotspot", "1000")}
    assert (done.rate, finding.half, finding.within(4).counted) == (0.8, 2, "3 of 5")
    assert finding.sentence.startswith(
        "1 pixel fools custom on 1 of 5 images, 3 pixels on 3 and 5 pixels on 4; half fall to 2 or fewer. Fewer may"
    )
    report = done.report.read_text(encoding="utf-8")
    headline = "at most 2 pixels fooled it on 3 of 5 images (60%), and at most 5 pixels on 4 of 5."
    assert report.index(headline) < report.index(finding.sentence) < report.index("worst examples")
    assert Journal(tmp_path / "out/study.jsonl").read() == done.study
    assert audit(toy(counting), flat, out=tmp_path / "out", workers=1).study == done.study


def test_random_edits_are_as_many_as_were_found(tmp_path):
    def red_anywhere(images):
        return scores(229.5, images[..., 0].max(axis=(1, 2)))

    folder = write_images(tmp_path / "in", {f"{level}.png": np.full_like(grey(), level) for level in range(20)})
    (finding,) = audit(toy(red_anywhere), folder, out=tmp_path / "out", budget=200, workers=1).findings
    assert finding.within(1).share == 1
    assert finding.by_chance.share == pytest.approx(26 / 256, abs=0.05)  # one random red of 230 or more


@pytest.mark.parametrize(("defence", "optimizers"), [(None, ["guided"]), ("repair", ["hotspot", "hotspot"])])
def test_gradients_are_used_and_marked_unless_a_defence_is_compared(
    defence, optimizers, cifar_cnn, opening_file, tmp_path
):
    folder = write_images(tmp_path / "in", {"a.png": opening_file.read_bytes()})
    done = audit(cifar_cnn, folder, out=tmp_path / "out", pixels=[1, "auto"], budget=150, defence=defence, workers=1)
    expected = [("auto", name) for name in optimizers] + [(1, "hotspot")] * len(optimizers)
    assert [(each.record()["pixels"], each.optimizer) for each in done.findings] == expected
    assert [each.optimizer == "guided" for each in done.findings] == ["white-box" in f.sentence for f in done.findings]
    solo = attack(cifar_cnn, load_image(opening_file), pixels="auto", optimizer=optimizers[0], budget=150)
    assert done.findings[0].rows[0].edits == solo.edits
    report = done.report.read_text(encoding="utf-8")
    assert ("took fewer edits with cifar-cnn," in report) == ("a copy of the model" not in report) == bool(defence)


def test_fixed_pixels_beside_auto_keep_their_budget_and_give_the_rate(flat, tmp_path):
    done = audit(toy(counting), flat, out=tmp_path / "out", pixels=["auto", 2], workers=1)
    assert ([row.queries for row in done.study.rows if row.image == "4.png"], done.rate) == ([1000, 500], 0.6)


def test_auto_is_not_taken_for_its_cap(flat, tmp_path):
    done = audit(toy(counting), flat, out=tmp_path / "out", pixels=[1000, "auto"], budget=2, workers=1)
    assert [(each.auto, len(each.rows)) for each in done.findings] == [(True, 5), (False, 5)]


def test_models_are_compared_by_the_pixels_that_they_need(tmp_path):
    folder = write_images(tmp_path / "in", {f"{n}.png": np.full_like(grey(), 1) for n in range(7)})
    models = [toy(counting, name="weak"), toy(lambda images: counting(images) + np.array([2, 0, 0]), name="strong")]
    report = audit(models, folder, out=tmp_path / "out", budget=200, workers=1).report.read_text(encoding="utf-8")
    assert "Of 7 images, 7 took fewer edits with weak" in report
    assert "a clear difference (p = 0.016)" in report  # 2 / 2**7


def test_the_gate_judges_one_pixel_unless_told_otherwise(flat, onepix):
    line = "audit flat --model m.py:make --workers 1 --upload-sample 0 --fail-above 30%"
    code, out = onepix(f"{line} --out one")
    assert (code, "--fail-above judges 1 pixel." in out, "within 500 tries an image by hotspot" in out) == (
        0,
        True,
        True,
    )
    code, out = onepix(f"{line} --out any --pixels Auto --budget 200 --json")
    assert (code, json.loads(out)["rate_within"]["1"]) == (3, 0.2)
    assert onepix(f"{line} --out both --pixels auto --pixels 1 --budget 200")[0] == 0
    assert "a whole number or auto" in onepix(f"{line} --out bad --pixels few")[0]


def test_an_audit_of_one_pixel_says_how_to_resume(flat, onepix, tmp_path):
    line, journal = "audit flat --model m.py:make --workers 1 --upload-sample 0 --out out", tmp_path / "out/study.jsonl"
    assert onepix(f"{line} --pixels 1")[0] == 0
    whole = Journal(journal).read()
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:3]))
    assert "add --pixels 1 to resume it" in onepix(line)[0]
    assert onepix(f"{line} --pixels 1")[0] == 0
    assert [row.edits for row in Journal(journal).read().rows] == [row.edits for row in whole.rows]


@pytest.mark.parametrize("options", [{"size": 0}, {"budget": 0}, {"pixels": []}, {"pixels": "few"}])
def test_a_bad_setting_is_refused(options, flat, tmp_path):
    with pytest.raises(OnepixError, match="should"):
        audit(toy(counting), flat, out=tmp_path / "out", **options)
