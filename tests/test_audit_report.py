"""What an audit takes from Python, what it tells a manager, and what it costs at a paid service."""

import hashlib
import html
import json
import re
from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from torch.utils.data import DataLoader, Subset, TensorDataset
from torchvision import datasets, transforms

from onepix_core import OnepixError, audit, load_image
from onepix_core.studies import engine
from tests.test_audit import DOG, EASY, SAFE, by_brightness
from tests.test_audit_fewest import counting
from tests.toys import LABELS, Spy, grey, read_table, scores, toy, write_images

quick = partial(audit, workers=1, pixels=1, budget=40, upload_sample=0)
JARGON = re.compile(r"hotspot|guided|fitness|logit|gradient|white-box|\bp [=<]", re.IGNORECASE)


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<style.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def by_red(images):
    """Any few strong red pixels make a dog, so dots survive handling."""
    redness = (images[..., 0] - images[..., 1:].mean(axis=3)).clip(0)
    return scores(np.full(len(images), 2.0), redness.sum(axis=(1, 2)) / 100)


def flat_images(folder, levels, side=12):
    return write_images(folder, {f"{n}.png": np.full((side, side, 3), v, np.uint8) for n, v in enumerate(levels)})


def test_every_form_of_images_gives_the_rows_of_a_folder(tmp_path):
    folder = write_images(tmp_path / "in", {"cat/a.png": EASY, "cat/b.png": SAFE, "dog/c.png": DOG})
    paths, classes, batch = sorted(folder.glob("*/*")), [0, 0, 1], np.stack([EASY, SAFE, DOG])
    tensors = torch.from_numpy(batch).permute(0, 3, 1, 2) / 255
    normalised = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.5, 0.1)])
    data = datasets.ImageFolder(folder, normalised)
    forms = {
        "paths": zip(paths, ["cat", "cat", "dog"], strict=True),
        "pillow": zip(map(Image.open, paths), classes, strict=True),
        "grey": list(batch[..., 0]),
        "tensors": DataLoader(TensorDataset(tensors, torch.tensor(classes)), batch_size=2),
        "torchvision": Subset(data, [2, 0, 1]),
    }
    expected = [(row.success, row.edits) for row in quick(toy(by_brightness), folder, out=tmp_path / "o").study.rows]
    for name, images in forms.items():
        done = quick(toy(by_brightness), images, out=tmp_path / name)
        assert [(row.success, row.edits) for row in done.study.rows] == expected, name
        assert done.study.accuracy("custom").counted == ("0 of 0" if name == "grey" else "3 of 3")
    assert (done.study.images, data.transform) == (["cat/a.png", "cat/b.png", "dog/c.png"], normalised)
    assert done.to_dataframe()["success"].tolist() == [True, False, False]
    assert len(repr(done)) + len(repr(done.findings)) + len(repr(done.study)) < 300
    assert done._repr_html_().count("<img") == 3


@pytest.mark.parametrize(
    ("images", "message"),
    [([], "No images"), (3, "not int"), ([(EASY, 0.5)], "name or index"), ([EASY - 50.5], "No image can be used")],
)
def test_unusable_images_are_refused(images, message, tmp_path):
    with pytest.raises(OnepixError, match=message):
        quick(toy(by_brightness), images, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_robust_audit_writes_full_size_files_that_fool_the_model(tmp_path):
    model = toy(by_red)
    done = audit(model, flat_images(tmp_path / "in", [90, 120], 60), out=tmp_path, robust=True, budget=300, workers=1)
    for row in read_table(tmp_path / "attacks.csv"):
        with Image.open(tmp_path / row["attacked_image"]) as file:
            assert (file.format, file.size, row["success"]) == ("JPEG", (60, 60), "True")
        confidence = model.predict([load_image(tmp_path / row["attacked_image"])])[0, 1]
        assert (confidence, float(row["survival"]) >= 0.9) == (pytest.approx(float(row["confidence"]), abs=1e-4), True)
    assert (done.rate, done.uploads, (tmp_path / "upload-sample").exists()) == (1, done.findings, False)
    assert "after resizing" not in done.report.read_text(encoding="utf-8")
    with pytest.raises(OnepixError, match="--robust"):
        audit(model, tmp_path / "in", out=tmp_path, budget=300, workers=1)


def test_the_upload_sample_is_drawn_by_the_seed_and_not_by_success(tmp_path):
    folder = flat_images(tmp_path / "in", range(90, 98))
    runs = [
        quick(toy(by_red), folder, out=tmp_path / f"{n}", upload_sample=2, budget=budget, seed=seed)
        for n, (seed, budget) in enumerate([(0, 300), (0, 1), (1, 1)])
    ]
    first, failed, other = ([row.image for row in done.uploads[0].rows] for done in runs)
    assert first == failed != other
    assert "on 2 of 2 images drawn at random (100%). On other such images, expect 34% to 100%" in text_of(
        runs[0].first_page
    )
    assert len(list((tmp_path / "0/upload-sample/attacked").glob("*.jpg"))) == 2


def test_the_first_page_compares_first_names_cheap_wins_and_has_no_jargon(tmp_path):
    folder = flat_images(tmp_path / "in", [1] * 6 + [2])
    models = [toy(lambda images: counting(images) + np.array([2, 0, 0]), name="old"), toy(counting, name="weak")]
    done = quick(models, folder, out=tmp_path / "out", pixels="auto", budget=200, optimizer=["hotspot", "random"])
    page = text_of(done.first_page)
    compared = (
        "old is harder to fool than weak: fooling half of the 7 images that both get right takes 3 pixels against 1."
    )
    assert (
        page.index(compared) < page.index("Can it be fooled") < page.index("survive an upload") < page.index("do next")
    )
    assert not JARGON.search(page)
    assert done.needed("old") == {f"{n}.png": 3 for n in range(6)} | {"6.png": 4}
    cheap = quick(toy(lambda images: counting(images) / 10), folder, out=tmp_path / "cheap")
    assert "on 6 of 7 images (86%, including 6 cheap wins" in text_of(cheap.first_page)


def test_the_default_model_on_large_photos_is_the_first_thing_said(cifar_cnn, opening_image, tmp_path):
    for name, image in (("large", opening_image.repeat(4, 0).repeat(4, 1)), ("small", opening_image)):
        page = text_of(quick(cifar_cnn, image, out=tmp_path / name, budget=1).first_page)
        assert page.startswith("This audit is of cifar-cnn, onepix’s own small") == (name == "large")


NET = """
from torch import nn
def make(): return nn.Sequential(nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(3, 2))
"""


def test_weights_and_sizes_are_compared_and_the_gate_can_judge_the_last(onepix, tmp_path):
    (tmp_path / "net.py").write_text(NET)
    for name, lead in (("old", 0.8), ("new", 5.0)):  # the brightest red must pass this
        weights = {"2.weight": torch.tensor([[0.0, 0, 0], [1, 0, 0]]), "2.bias": torch.tensor([lead, 0])}
        save_file(weights, f"{name}.safetensors")
    flat_images(tmp_path / "in", [100])
    line = (
        "audit in --out out --model net.py:make --weights old.safetensors --weights new.safetensors --labels a,b "
        "--input-size 12 --mean 0 --std 1 --size 1 --size 3 --budget 40 --upload-sample 0 --workers 1 --fail-above 0"
    )
    code, out = onepix(f"{line} --json")
    found = [(each["model"][:3], each["size"], each["rate"]) for each in map(json.loads, out.splitlines())]
    assert (code, found) == (3, [("old", 1, 1), ("old", 3, 1), ("new", 1, 0), ("new", 3, 0)])
    code, out = onepix(f"{line} --judge last")
    assert (code, bool(re.search(r"judged new\S*, at 1 pixel and 1 square of 3×3.\nPassed", out))) == (0, True)
    report = text_of((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    assert hashlib.sha256((tmp_path / "new.safetensors").read_bytes()).hexdigest() in report
    assert (f"onepix {line} --json" in report, f"numpy {np.__version__}" in report) == (True, True)


@pytest.mark.parametrize(
    ("function", "options", "seen"),
    [
        (by_red, {"upload_sample": 1, "defence": "median", "pixels": [2, "auto"]}, "its scores"),
        (by_red, {"defence": "masking", "budget": 5}, "its scores"),
        (lambda images: by_red(images).argmax(axis=1), {"pixels": "auto", "upload_sample": 1}, "its label"),
    ],
)
def test_every_call_is_stated_and_bounded_before_the_start(function, options, seen, tmp_path):
    spy, notices = Spy(function), []
    model = toy(spy, outputs="label" if "label" in seen else None)
    run = partial(quick, model, [grey(), grey() + 1], out=tmp_path / "out", **options)
    done = run(on_notice=lambda words: notices.append((words, len(spy.seen))))
    (bound, sent), *_ = notices
    most = int(re.search(r"at most ([\d,]+) calls", bound)[1].replace(",", ""))
    assert sent <= 5 < done.calls == len(spy.seen) <= most
    assert f"This run made {len(spy.seen):,} calls" in done.report.read_text(encoding="utf-8")
    assert f"saw {seen}" in text_of(done.first_page)
    assert done.to_dataframe()["confidence"].isna().all() == ("label" in seen)
    with pytest.raises(OnepixError, match=f"could make {most:,} calls"):
        run(out=tmp_path / "refused", max_calls=most - 1)


def test_a_failed_call_ends_in_one_sentence_and_the_audit_resumes(monkeypatch, tmp_path):
    monkeypatch.setattr(engine, "ASKED_AGAIN", 1)
    images, sent, quota = [SAFE + level for level in range(4)], [], 120

    def service(batch):
        sent.extend(batch)
        if len(sent) > quota:
            raise ConnectionError("429 Too Many\nRequests.")
        return by_brightness(batch)

    run = partial(quick, toy(service), images, out=tmp_path / "out")
    with pytest.raises(OnepixError) as failed:
        run()
    assert str(failed.value) == (
        f"A call to custom failed (ConnectionError: 429 Too Many Requests) in a run of {len(sent)} calls; "
        "repeat the command to go on."
    )
    sent, quota = [], 10_000
    done = run()
    whole = quick(toy(by_brightness), images, out=tmp_path / "whole")
    assert (tmp_path / "out/attacks.csv").read_bytes() == (tmp_path / "whole/attacks.csv").read_bytes()
    assert len(sent) == done.calls == whole.calls - whole.study.rows[0].calls - 3  # three clean answers were kept


def test_masking_gives_a_proved_column(tmp_path):
    def by_mean(images):
        return scores(100.5, images[:, :1, :2, 0].mean(axis=(1, 2)))

    edgy = grey()
    edgy[0, 0], edgy[0, 1] = 0, 190  # hiding the dark pixel changes the answer
    quick(toy(by_mean, labels=LABELS), [(grey(), 0), (edgy, 0), (DOG, 0)], out=tmp_path, defence="masking", budget=5)
    assert [row["proved"] for row in read_table(tmp_path / "images.csv")] == ["", "True", "", "False", "", "False"]
    assert "On 1 of 3 images it is right, and it is proved" in text_of((tmp_path / "report.html").read_text("utf-8"))
