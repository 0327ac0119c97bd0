import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from onepix_core import Classifier, OnepixError, attack, certify, defend, load_model
from onepix_core.hardening import measuring, running, scheduling
from onepix_core.hardening.images import Examples, Split
from onepix_core.hardening.record import Record
from onepix_core.hardening.settings import Settings
from onepix_core.images.collection import find_images
from onepix_core.images.gallery import cifar_sample
from onepix_core.optimizers.guided import Guided
from onepix_core.reporting.hardening.findings import strongest
from onepix_core.reporting.hardening.running import harden
from onepix_core.training import tuning
from onepix_core.training.found_edits import with_found_edits
from onepix_core.training.noise import with_stray_edits
from tests.toys import constant, grey, toy, write_images

SIDE = 8
LABELS = ["blue", "red"]
QUICK = {"attacked": 6, "workers": 1}


class Touchy(nn.Module):
    """Tells red from blue, mostly by one pixel. It flattens with `view`, as many users' networks do."""

    def __init__(self):
        super().__init__()
        self.mix, self.head = nn.Conv2d(3, 3, 1), nn.Linear(3 * SIDE * SIDE, 2)
        weights = torch.zeros(3, SIDE, SIDE)
        weights[0], weights[2] = 0.02, -0.02
        weights[:, 3, 4] *= 150
        self.mix.weight.data, self.mix.bias.data = torch.eye(3)[..., None, None], torch.zeros(3)
        self.head.weight.data, self.head.bias.data = torch.stack([-weights, weights]).flatten(1), torch.zeros(2)

    def forward(self, images):
        return self.head(self.mix(images).view(len(images), -1))


def wrapped(module):
    return Classifier.from_module(module, input_size=SIDE, labels=LABELS, mean=[0.5], std=[0.5])


def pictures(count=30):
    rng, colours = np.random.default_rng(0), {"blue": (80, 100, 170), "red": (170, 100, 80)}
    return {
        f"{label}/{label}{index}.png": (rng.integers(-20, 20, (SIDE, SIDE, 3)) + colour).astype(np.uint8)
        for label, colour in colours.items()
        for index in range(count)
    }


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr(measuring, "default_budget", lambda *_: 4)
    monkeypatch.setattr(scheduling, "longest_seconds", lambda *_: 1.0)
    monkeypatch.setattr(scheduling, "ATTACKED_FOR_EACH_UPLOADED", 8)


@pytest.fixture
def photos(tmp_path):
    return write_images(tmp_path / "photos", pictures())


def report_text(done):
    page = re.sub(r"(?s)<(style|script|title).*?</\1>", "", done.report.read_text(encoding="utf-8"))
    return " ".join(re.sub("<[^>]*>", " ", page).split())


def test_hardening_mends_a_weak_pixel_and_writes_weights_for_the_users_own_module(photos, tmp_path, monkeypatch):
    monkeypatch.setattr(measuring, "default_budget", lambda *_: 50)
    monkeypatch.setattr(tuning, "TUNING", replace(tuning.TUNING, peak_rate=1))  # one weight has to move very far
    module, estimates = Touchy(), []
    files = {file: file.read_bytes() for file in photos.rglob("*.png")}
    done = harden(wrapped(module), photos, out=tmp_path / "out", steps=150, on_estimate=estimates.append, **QUICK)
    assert done.passed
    assert "150 steps on 40 images" in estimates[0]
    assert torch.equal(module.head.weight, Touchy().head.weight)
    assert files == {file: file.read_bytes() for file in photos.rglob("*") if file.is_file()}
    module.load_state_dict(load_file(done.weights))
    image = pictures()["red/red0.png"]
    before, after = (len(attack(wrapped(each), image, pixels="auto", budget=100).edits) for each in (Touchy(), module))
    assert (before, done.findings.figures["before"]["median_pixels"]) == (1, 1)
    assert min(after, done.findings.figures["after"]["median_pixels"]) >= 3
    study = done.findings.pixels
    for best in strongest(study, "after").rows:
        found = [row.needed for row in study.rows if (row.image, row.model) == (best.image, "after")]
        assert (len(found), best.needed) == (3, min(filter(None, found)))
    assert set(study.images) <= {subject.name for subject in Split.of(find_images(photos)).held_out}
    assert report_text(done).startswith("Is custom harder to fool now? Hardened. The median pixels needed went from 1")


def test_a_killed_hardening_resumes_to_the_same_weights_and_a_finished_one_is_left_alone(photos, tmp_path, monkeypatch):
    def run(out, kill_at=None, **more):
        def note(stage, done, _):
            stages.append((stage, done))
            if (stage, done) == kill_at:
                raise KeyboardInterrupt

        stages = []
        done = harden(wrapped(Touchy()), photos, out=tmp_path / out, steps=4, on_progress=note, **QUICK, **more)
        return done.weights.read_bytes(), stages

    monkeypatch.setattr(running, "SAVE_EVERY_SECONDS", 0)
    whole = run("whole")[0]
    with pytest.raises(KeyboardInterrupt):
        run("cut", ("Training", 3))
    with pytest.raises(OnepixError, match="other settings"):
        run("cut", seed=1)
    weights, stages = run("cut")
    assert (weights, [done for stage, done in stages if stage == "Training"]) == (whole, [3, 4])
    assert run("cut", max_loss=50) == (whole, [])


def test_a_loss_of_accuracy_and_no_gain_come_first_in_the_report(photos, tmp_path, monkeypatch):
    def ruined(self, device, checkpoint=None, on_progress=None):
        module = Touchy()
        module.head.bias.data[0] = 5.5
        checkpoint.path.touch()
        return module

    monkeypatch.setattr(tuning.Tuning, "run", ruined)
    monkeypatch.setattr(tuning.Tuning, "seconds_a_step", lambda *_: 9.0)
    done = harden(wrapped(Touchy()), photos, out=tmp_path / "out", minutes=2, **QUICK)
    right = done.findings.results.after.right
    assert (done.passed, done.findings.record.schedule.steps, right.hits < right.total) == (False, 10, True)
    assert re.match(r"[^.]*\? Not hardened as asked\. It got no better.* It lost", report_text(done))
    assert f"lost {100 - 100 * right.share:.1f} points of accuracy, which is more than the 2" in report_text(done)


def test_without_labels_the_models_answers_stand_in_and_bad_files_are_listed(tmp_path):
    flat = {Path(name).name: picture for name, picture in pictures().items()} | {"<b>.png": b"no picture"}
    done = harden(wrapped(Touchy()), write_images(tmp_path / "in", flat), out=tmp_path / "out", steps=2, **QUICK)
    assert "Same answer as the old model 100.0%" in report_text(done)
    assert "Left out: 1 &lt;b&gt;.png" in report_text(done)


def test_a_test_folder_is_held_out_and_its_copies_are_not_trained_on(tmp_path):
    every = pictures(40)
    tested = dict(list(every.items())[::4])
    named = {f"train/{name}": each for name, each in every.items()} | {f"Val/{name}": e for name, e in tested.items()}
    split, model = Split.of(find_images(write_images(tmp_path, named))), wrapped(Touchy())
    assert {subject.name for subject in split.held_out} == {f"Val/{name}" for name in tested}
    training = Examples.read(split.training, model, apart_from=Examples.read(split.held_out, model))
    assert {subject.name for subject in training.subjects} == {f"train/{name}" for name in every.keys() - tested.keys()}


def test_what_cannot_be_hardened_gets_a_sentence_and_nothing_is_written(photos, tmp_path):
    model, out = wrapped(Touchy()), tmp_path / "out"
    reds = write_images(tmp_path / "reds", {name: each for name, each in pictures(60).items() if "red" in name})
    swapped = {("red" if "blue" in name else "blue") + name[name.index("/") :]: e for name, e in pictures().items()}
    for sentence, given, folder, settings in [
        ("at least 50 images", model, photos / "red", {}),
        ("of one class, red", model, reds, {}),
        ("only 0% of the held-out", model, write_images(tmp_path / "swapped", swapped), {}),
        ("gives no gradients", toy(constant), photos, {}),
        ("Harden custom itself", defend(model, "repair"), photos, {}),
        ("minutes should be greater than 0", model, photos, {"minutes": 0}),
    ]:
        with pytest.raises(OnepixError, match=sentence):
            harden(given, folder, out=out, **settings)
        assert not out.exists()
    write_images(out, {"weights.safetensors": b"mine"})
    with pytest.raises(OnepixError, match=r"already holds weights\.safetensors"):
        harden(model, photos, out=out)
    assert (out / "weights.safetensors").read_bytes() == b"mine"


def test_the_command_makes_a_model_folder_with_its_masking_on_and_its_exit_code_tells(onepix, monkeypatch):
    monkeypatch.setattr(tuning, "SMALL_SAMPLE", 4)
    monkeypatch.setattr(measuring, "SEARCHES", {"guided": Guided()})
    monkeypatch.setattr(measuring, "UPLOAD_SEARCHES", ["guided"])
    for sample in list(cifar_sample().values())[:50]:
        Path("photos", sample.label).mkdir(parents=True, exist_ok=True)
        shutil.copy(sample.path, Path("photos", sample.label))
    code, text = onepix("harden photos --out out --certify --steps 1 --attacked 6 --workers 1 --json")
    figures, model = json.loads(text), load_model("out")
    assert code == (0 if figures["passed"] else 3)
    held_out = Split.of(find_images(Path("photos"))).held_out
    right = [model.labels[model.predict([each.path]).argmax()] == each.path.parent.name for each in held_out]
    proved = [is_right and certify(model, each.path) for is_right, each in zip(right, held_out, strict=True)]
    assert (figures["after"]["accuracy"], figures["after"]["proved"]) == (np.mean(right), np.mean(proved))


@pytest.mark.parametrize(("version", "black_box_share"), [(1, 1), (2, 0.2)])
def test_the_stored_records_open(version, black_box_share):
    record = Record.model_validate_json((Path(__file__).parent / f"stored/v{version}/hardening.json").read_bytes())
    assert record.results.after.right.total == record.schedule.held_out
    assert (record.version, record.schedule.black_box_share) == (version, black_box_share)


@pytest.mark.parametrize(("seconds_an_image", "black_box_tries"), [(0.01, 50), (100, 10)])
def test_short_of_time_only_the_black_box_searches_give_up_tries(
    photos, monkeypatch, seconds_an_image, black_box_tries
):
    monkeypatch.setattr(measuring, "default_budget", lambda *_: 50)
    monkeypatch.setattr(scheduling, "longest_seconds", lambda *_: seconds_an_image)
    model, settings = wrapped(Touchy()), Settings(minutes=1, steps=1, attacked=None, max_loss=2, certify=False, seed=0)
    schedule = scheduling.make_schedule(model, Split.of(find_images(photos)), settings, "cpu", 1)
    plan = measuring.attack_plan([model], 0, schedule.black_box_share, robust=False)
    tries = {search.optimizer: search.budget for search in plan.searches}
    assert tries == {"guided": 50, "hotspot": black_box_tries, "mild": black_box_tries}


def test_found_edits_paint_the_weak_pixel_in_the_other_class_colour():
    def scores(levels):
        return Touchy()(levels.permute(0, 3, 1, 2).contiguous() / 255)

    images, classes = np.stack([grey(SIDE, SIDE)] * 20), torch.tensor([0, 1] * 10)
    attacked = with_found_edits(images, classes, scores, np.random.default_rng(0))
    red_and_blue = attacked[:, 3, 4, ::2].astype(int)
    assert np.sign(red_and_blue - 100).tolist() == [[1, -1], [-1, 1]] * 10
    assert {tuple(sorted(pair)) for pair in red_and_blue.tolist()} == {(0, 255), (50, 178), (70, 146)}
    assert (attacked != images).any(axis=3).mean() < 0.1


@pytest.mark.parametrize(("side", "dot"), [(32, 2), (224, 4)])
def test_training_edits_are_sparse_and_scaled_to_the_input(side, dot):
    images, rng = np.stack([grey(side, side)] * 12), np.random.default_rng(0)
    changed = (with_stray_edits(images, rng) != 100).any(axis=3)
    assert 0.01 < changed.mean() < 0.08
    assert np.lib.stride_tricks.sliding_window_view(changed, (dot, dot), (1, 2)).all(axis=(3, 4)).sum() > 50
    assert (images == 100).all()
