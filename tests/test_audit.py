import json
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
from distributed import LocalCluster

from onepix_core import OnepixError, attack, audit, load_image
from onepix_core.images.gallery import cifar_sample
from tests.toys import grey, read_table, scores, toy, write_images


def by_brightness(images):
    """The corner says the class: dark is an easy cat, grey a cat that nothing fools, bright a dog."""
    corner = np.median(images[:, :3, :3].reshape(len(images), -1), axis=1)
    brightest = images[..., 0].max(axis=(1, 2)) / 255
    return scores(np.select([corner < 50, corner < 150], [0.9, 9.0], -9.0), brightest)


EASY, SAFE, DOG = (np.full_like(grey(), level) for level in (10, 100, 200))


def run(folder, out, model=None, **options):
    quick = {"workers": 1, "pixels": 1, "budget": 60, "upload_sample": 0}
    return audit(model or toy(by_brightness), folder, out=out, **quick | options)


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


@pytest.fixture
def pets(tmp_path):
    pictures = {"Cat/easy.png": EASY, "Cat/safe.PNG": SAFE, "Cat/really a dog.png": DOG, "DOG/rex.png": DOG}
    oddities = {"Cat/broken.png": b"\x89PNG", "unicorn/u.png": SAFE, "notes.txt": b"x", "Cat/._easy.png": b"x"}
    return write_images(tmp_path / "pets", pictures | oddities)


@pytest.fixture(scope="module")
def cifar_folder(tmp_path_factory):
    samples = list(cifar_sample().values())[:24]
    files = {f"{sample.label}/{sample.path.name}": sample.path.read_bytes() for sample in samples}
    return write_images(tmp_path_factory.mktemp("cifar"), files)


@pytest.fixture(scope="module")
def expected_csv(cifar_folder, cifar_cnn, tmp_path_factory):
    out = tmp_path_factory.mktemp("solo")
    audit(cifar_cnn, cifar_folder, out=out, pixels=2, budget=100, workers=1, upload_sample=0)
    return out / "attacks.csv"


def test_every_file_is_accounted_for_and_the_rate_leaves_out_what_was_already_wrong(pets, tmp_path):
    done = run(pets, tmp_path / "out")
    rows = read_table(tmp_path / "out/attacks.csv")
    assert {row["image"]: row["success"] for row in rows} == {
        "Cat/easy.png": "True",
        "Cat/safe.PNG": "False",
        "DOG/rex.png": "False",
    }
    assert (done.rate, done.study.accuracy("custom").counted) == (pytest.approx(1 / 3), "3 of 4")
    statuses = {row["image"]: row["status"] + row["reason"] for row in read_table(tmp_path / "out/images.csv")}
    assert statuses["Cat/really a dog.png"] == "already wrong"
    assert "no class called 'unicorn'" in statuses["unicorn/u.png"]
    assert "not a picture" in statuses["Cat/broken.png"]
    assert len(statuses) == 6
    report = done.report.read_text(encoding="utf-8")
    assert report.index("gets 3 of 4 images right") < report.index("on 1 of 3 images") < report.index("cat → dog (1)")
    assert "Cat/broken.png" in report


def test_rows_equal_solo_attacks_and_the_saved_images_stay_wrong(expected_csv, cifar_folder, cifar_cnn):
    rows = read_table(expected_csv)
    assert {row["success"] for row in rows} == {"True", "False"}
    for row in rows:
        answer = cifar_cnn.labels[cifar_cnn.predict([load_image(expected_csv.parent / row["attacked_image"])]).argmax()]
        assert (answer, str(answer != row["label"])) == (row["answer"], row["success"])
    for row in rows[:6]:
        solo = attack(cifar_cnn, load_image(cifar_folder / row["image"]), pixels=2, budget=100)
        assert (str(solo.success), str(solo.queries)) == (row["success"], row["queries"])


def test_the_reality_checks_match_the_toys_odds(tmp_path):
    folder = write_images(tmp_path / "flat", {f"{level}.png": np.full_like(EASY, level) for level in range(40)})
    (finding,) = run(folder, tmp_path / "out").findings
    assert finding.by_chance.share == pytest.approx(26 / 256, abs=0.04)  # a random red of 230 or more
    assert (finding.fooled.counted, finding.survivors("survives_resize").counted) == ("40 of 40", "0 of 40")
    assert "clean accuracy of custom there is unknown" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_target_counts_only_that_class_and_skips_its_own_images(pets, tmp_path):
    assert run(pets, tmp_path / "frog", target="frog").rate == 0
    assert run(pets, tmp_path / "dog", target="Dog").findings[0].fooled.counted == "1 of 2"


def test_names_stay_text_in_the_report_and_the_spreadsheet(tmp_path):
    folder = write_images(tmp_path / "flat", {"=1+1<b>.png": EASY})
    model = toy(by_brightness, labels=["@cat", "<script>x()</script>", "frog"], name="<i>m</i>")
    report = run(folder, tmp_path / "out", model).report.read_text(encoding="utf-8")
    assert not any(text in report for text in ("<script>x()", "1+1<b>", "<i>m</i>"))
    (row,) = read_table(tmp_path / "out/attacks.csv")
    assert (row["image"], row["label"]) == ("'=1+1<b>.png", "'@cat")


def test_anything_different_on_the_same_folder_is_refused_and_nothing_changes(pets, tmp_path):
    out = pets / "audit"
    run(pets, out)
    (out / "attacks.csv").write_text("my notes")
    before = snapshot(out)
    run(pets, out)
    with pytest.raises(OnepixError, match=r"other settings \(budget\)"):
        run(pets, out, budget=61)
    with pytest.raises(OnepixError, match="a model that answers differently"):
        run(pets, out, toy(lambda images: 2 * by_brightness(images)))
    write_images(pets, {"Cat/easy.png": EASY + 1})
    with pytest.raises(OnepixError, match="other images"):
        run(pets, out)
    assert snapshot(out) == before

    mine = write_images(tmp_path / "mine", {"report.html": b"mine"})
    with pytest.raises(OnepixError, match=r"already holds report\.html"):
        run(pets, mine)
    assert list(snapshot(mine).values()) == [b"mine"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 13}, "does not fit"),
        ({"pixels": 0}, "should be greater"),
        ({"target": "unicorn"}, "no class called"),
        ({"optimizer": "guided"}, "needs gradients"),
        ({"csv": "nowhere.csv"}, "no file"),
        ({"device": "abacus"}, "no device called"),
        ({"model": toy(lambda images: scores(np.zeros(len(images)), 0, 5))}, "nothing to attack"),
    ],
)
def test_a_bad_audit_writes_nothing(options, message, pets, tmp_path):
    with pytest.raises(OnepixError, match=message):
        run(pets, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_model_that_cannot_be_pickled_still_runs(pets, tmp_path):
    lock = threading.Lock()
    assert run(pets, tmp_path / "out", toy(lambda images: lock and by_brightness(images)), workers=2).rate == 1 / 3


def test_killed_twice_it_resumes_on_all_cores_with_the_same_rows(cifar_folder, expected_csv, tmp_path):
    options = [cifar_folder, "--out", tmp_path, "--pixels=2", "--budget=100", "--workers=2", "--upload-sample=0"]
    command, journal = [sys.executable, "-m", "onepix_core.cli", "audit", *options], tmp_path / "study.jsonl"
    for lines in (3, 10):
        process = psutil.Popen(command)
        while process.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") >= lines):
            time.sleep(0.01)
        children = process.children()
        process.kill()
        process.wait()
        with journal.open("ab") as file:
            file.write(b'{"image": "half a li')
    assert not (tmp_path / "attacks.csv").exists()
    subprocess.run(command, check=True)
    assert (tmp_path / "attacks.csv").read_bytes() == expected_csv.read_bytes()
    assert children
    assert not [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]


def test_a_cluster_gives_the_same_rows_when_one_of_its_two_workers_is_killed(
    cifar_folder, cifar_cnn, expected_csv, tmp_path
):
    local = {
        "host": "127.0.0.1",
        "scheduler_port": 0,
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        victim, attacking = psutil.Process(cluster.workers[0].pid), []

        def kill_midway(done, _):
            if attacking and done == 5:
                victim.kill()

        options = {"scheduler": cluster.scheduler_address, "on_clean": attacking.append, "on_progress": kill_midway}
        audit(cifar_cnn, cifar_folder, out=tmp_path, pixels=2, budget=100, upload_sample=0, **options)
    assert not victim.is_running()
    assert (tmp_path / "attacks.csv").read_bytes() == expected_csv.read_bytes()


def test_the_command_shows_accuracy_first_and_fails_above_a_rate(onepix, opening_file, tmp_path):
    pictures = {"airplane/1.png": opening_file, "cat/2.png": cifar_sample()["00000"].path}
    write_images(tmp_path / "data", {name: file.read_bytes() for name, file in pictures.items()})
    line = "audit data --out out --pixels 5 --upload-sample 0"
    code, out = onepix(line)
    assert (code, out.startswith("Clean accuracy of cifar-cnn: 2 of 2")) == (0, True)
    code, out = onepix(f"{line} --json --fail-above 50%")
    assert (code, json.loads(out)["rate"]) == (3, 1)
    assert onepix(f"{line} --fail-above 1")[0] == 0
    assert "such as 20%" in onepix(f"{line} --fail-above 20")[0]
