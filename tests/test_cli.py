import json
import os
import subprocess
import sys

import pytest
import requests
from PIL import Image

from onepix_core import Result, attack, load_image, vulnerability_map
from onepix_core.defences.table import DEFENCES
from onepix_core.explain.methods import METHODS
from onepix_core.images.gallery import cifar_sample
from onepix_core.models import download
from onepix_core.models.registry import MODELS
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer


def test_attack_matches_python_and_its_png_stays_wrong(onepix, cifar_cnn, opening_image, tmp_path):
    code, out = onepix(
        "attack in.png --optimizer de --set population=30 --pixels 5 --seed 3 --out o/x.png --save-run r.json --json"
    )
    record = json.loads(out)
    expected = attack(cifar_cnn, opening_image, optimizer=make_optimizer("de", {"population": 30}), pixels=5, seed=3)
    assert (code, record["success"], record["queries"]) == (0, True, expected.queries)
    assert (load_image("o/x.png") == expected.image).all()
    assert Result.from_json((tmp_path / "r.json").read_bytes()).edits == expected.edits
    lines = onepix("predict in.png o/x.png --json")[1].splitlines()
    assert [json.loads(line)["label"] for line in lines] == [record["before"]["label"], record["after"]["label"]]


def test_a_model_that_holds_exits_zero_and_still_writes_the_image(onepix, tmp_path):
    code, out = onepix("attack in.png --budget 1 --out x.png")
    assert (code, out.startswith("Not fooled within 1 try")) == (0, True)
    assert (tmp_path / "x.png").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("attack nothing.png", "cannot be opened"),
        ("attack in.png --model nope", "no model called 'nope'"),
        ("attack in.png --target unicorn", "no class called"),
        ("attack in.png --out x.jpg", "ends in .png"),
        ("attack in.png --out in.png", "is the input"),
        ("attack in.png --set colour=3", "no setting of hotspot"),
        ("attack in.png --optimizer de --set population=2", "population should be greater"),
        ("attack in.png --preset study", "no study preset"),
        ("predict in.png nothing.png", "cannot be opened"),
        ("train nowhere --out m", "holds no images"),
    ],
)
def test_errors_are_one_line_and_write_nothing(onepix, line, message, tmp_path):
    code, _ = onepix(line)
    assert message in code
    assert "\n" not in code
    assert [path.name for path in tmp_path.iterdir()] == ["in.png"]


def test_predict_keeps_each_answer_with_its_picture_past_an_unreadable_one(onepix, cifar_cnn):
    files = [str(sample.path) for sample in cifar_sample().values()][:70]
    code, out = onepix(f"predict {' '.join([*files[:3], 'nothing.png', *files[3:]])} --json")
    expected = [(file, cifar_cnn.labels[cifar_cnn.predict([load_image(file)]).argmax()]) for file in files]
    assert [(record["image"], record["label"]) for record in map(json.loads, out.splitlines())] == expected
    assert "nothing.png" in code


def test_predict_goes_on_past_a_picture_that_the_model_fails_on(onepix, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np, onepix_core\n"
        "scores = lambda images: np.array([[2.0, 1.0 if image.any() else np.nan] for image in images])\n"
        "make = lambda: onepix_core.Classifier.from_function(scores, input_size=8, labels='ab')\n"
    )
    Image.new("RGB", (8, 8)).save("black.png")
    code, out = onepix("predict in.png black.png in.png --model mine.py:make")
    assert out.splitlines() == ["in.png: a 73%, b 27%"] * 2
    assert "NaN" in code


def test_a_download_that_fails_is_named_and_the_rest_are_ready(onepix, monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", refuse)
    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path)
    code, out = onepix("models AlexNet cifar-cnn --download --json")
    assert [json.loads(line)["ready"] for line in out.splitlines()] == [False, True]
    assert "Not downloaded: alexnet." in code


def test_models_optimizers_defences_and_methods_are_all_listed(onepix):
    assert [json.loads(line)["name"] for line in onepix("models --json")[1].splitlines()] == [*MODELS, "car-colour"]
    for command, names in (("attack", [*OPTIMIZERS, *DEFENCES]), ("explain", METHODS)):
        unwrapped = "".join(onepix(f"{command} --help")[1].split())
        assert [name for name in names if name not in unwrapped] == []


@pytest.mark.parametrize(
    ("module", "slow"), [("cli.main", {"torch", "scipy", "numpy"}), ("attacks.result", {"torch", "scipy"})]
)
def test_help_and_the_first_paint_need_no_slow_library(module, slow):
    code = f"import sys, onepix_core.{module}; print({slow} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the report of GNU's OpenMP")
@pytest.mark.parametrize(("chosen", "spins"), [({}, False), ({"OMP_WAIT_POLICY": "ACTIVE"}, True)])
def test_waiting_threads_sleep_unless_the_user_chose_otherwise(chosen, spins):
    env = {name: value for name, value in os.environ.items() if "OMP_" not in name} | {"OMP_DISPLAY_ENV": "VERBOSE"}
    ran = subprocess.run([sys.executable, "-c", "import onepix_core, torch"], env=env | chosen, capture_output=True)
    assert (b"GOMP_SPINCOUNT = '0'" not in ran.stderr) == spins


def test_explain_prints_no_warning_of_a_library(opening_file, tmp_path):
    arguments = ["explain", opening_file, "--method=guided-backprop", "--out=x.png"]
    done = subprocess.run([sys.executable, "-m", "onepix_core.cli", *arguments], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"Warning" in done.stderr) == (0, False)


def test_pyswarms_leaves_no_log_and_keeps_the_callers_logging(tmp_path):
    code = (
        "import logging, numpy as np, onepix_core as o; mine = logging.NullHandler(); logging.root.addHandler(mine);"
        "o.attack(o.load_model(), np.zeros((32, 32, 3), np.uint8), optimizer='pso', budget=120);"
        "print(logging.root.handlers == [mine])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "True"
    assert not list(tmp_path.iterdir())


def test_map_gives_the_same_as_python_as_picture_and_data(onepix, cifar_cnn, opening_image, tmp_path):
    code, out = onepix("map in.png --out map.png --data map.json --json")
    expected = vulnerability_map(cifar_cnn, opening_image)
    assert (code, len(json.loads(out)["flips"])) == (0, expected.flips.sum())
    assert json.loads((tmp_path / "map.json").read_text())["margins"] == expected.margins.tolist()
    assert (load_image("map.png") == (0x5E, 0xF2, 0xFF)).all(axis=2).any()


def test_explain_draws_a_picture_or_a_saved_run(onepix, tmp_path):
    onepix("attack in.png --save-run run.json")
    direct = json.loads(onepix("explain in.png --out a.svg --json")[1])
    saved = json.loads(onepix("explain run.json --out b.png --method grad-cam --json")[1])
    assert (direct["edits"], direct["ripple"]) == (saved["edits"], saved["ripple"])
    assert "Ripple" in (tmp_path / "a.svg").read_text()
    assert load_image("b.png").std() > 20
