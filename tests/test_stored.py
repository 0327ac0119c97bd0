"""Files and links that a release wrote still open whole. Those in stored/ are never made again."""

import json
import shutil
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from onepix_core import Result, audit, defend
from onepix_core.attacks.links import read_link
from onepix_core.attacks.settings import Settings
from onepix_core.colour.annotations import Annotations
from onepix_core.colour.card import ColourCard
from onepix_core.images.datasets import DataSet
from onepix_core.images.gallery import cifar_sample
from onepix_core.models.card import Card
from onepix_core.models.spec import DefenceSpec
from onepix_core.paths import ASSETS
from onepix_core.reporting.defences import description
from onepix_core.reporting.lab.summary import ATTACKERS, PROBLEMS
from onepix_core.reporting.spreadsheets import STATUSES
from onepix_core.studies.journal import Journal
from onepix_core.studies.lab.results import Lab
from onepix_core.studies.lab.running import run_defences
from tests.toys import write_images

V1 = Path(__file__).parent / "stored" / "v1"
V1_LINK = (
    "v=1&model=cifar-cnn&image=00010&optimizer=de&pixels=1&size=1&budget=12&seed=0&target=6&set.population=6"
    "&set.strategy=best1bin&set.mutation=0.75&set.dither=0.25&set.crossover=0.7&hide=model"
)
READERS = {
    "run.json": lambda file: [Result.from_json(file.read_bytes())],
    "lab.json": lambda file: [Lab.from_json(file.read_bytes())],
    "card.json": lambda file: [Card.read(file.parent)],
    "colour.json": lambda file: [ColourCard.read(file.parent)],
    "cars.json": lambda file: [Annotations.read(file)],
    "study.jsonl": lambda file: [(study := Journal(file).read()).header, *study.rows],
}
VERSION_1 = [
    *((name, V1 / name) for name in READERS),
    *(("lab.json", file) for file in (V1 / "lab-defences.json", *sorted(ASSETS.glob("studies/lab-*.json")))),
    *(("study.jsonl", file) for file in (V1 / "half-audit-censor.jsonl", ASSETS / "studies/architectures.jsonl")),
]
LATER = sorted(file for name in READERS for file in V1.parent.glob(f"v[2-9]/{name}"))
PICTURES = ("seen", "picture")
"""Their bytes depend on the library that wrote them."""
RENAMED = {"fit": "resize", "outcomes": "studies", "description": "defence"}
DROPPED = {"reach": 255, "run": 1, "alarm": None, "version": 1}
"""Of hotspot's settings, version 2 tells those left open from those set."""


def records(name, file):
    """Each record of a file as it is stored, and as it is written again after reading."""
    text = file.read_text(encoding="utf-8")
    stored = map(json.loads, text.splitlines() if name.endswith("jsonl") else [text])
    for before, record in zip(stored, READERS[name](file), strict=True):
        after = json.loads(record.model_dump_json())
        if name == "run.json":  # a PNG's bytes depend on the library that wrote it
            del before["original"], after["original"]
        yield before, after


def holds(new, old):
    """A later version may add to a record, rename its keys, and store ids for words."""
    if isinstance(old, dict):
        kept = (key for key in old if key != "claims" and (key, old[key]) not in DROPPED.items())
        names = {key: next(k for k in (key, RENAMED.get(key), "threat", "threats") if k in new) for key in kept}
        return all(holds(new[name], old[key]) for key, name in names.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    if isinstance(new, dict):
        return description(DefenceSpec(**new)) == old
    words = STATUSES | ATTACKERS | PROBLEMS
    return old in (("", None, "flagged") if new is None else (new, words.get(new)))


@pytest.mark.parametrize(("name", "file"), VERSION_1, ids=[file.name for _, file in VERSION_1])
def test_nothing_of_a_version_1_file_is_lost(name, file):
    assert all(holds(after, before) for before, after in records(name, file))


def within(old, new):
    """A later version may add to a record, at any depth."""
    if isinstance(old, dict):
        return all(key in PICTURES or key == "version" or within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(within, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize("file", LATER, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_later_version_opens_whole(file):
    pairs = list(records(file.name, file))
    assert f"v{pairs[0][0]['version']}" == file.parent.name
    assert all(within(before, after) for before, after in pairs)


def test_a_version_1_run_with_a_censor_loses_its_extra_class(cifar_cnn):
    censored = defend(cifar_cnn, "censor")
    runs = [Result.from_json((V1 / f"run-{name}.json").read_bytes()) for name in ("rejected", "censored")]
    assert [(run.outcome, bool(run.clean.rejected)) for run in runs] == [("already-wrong", True), ("rejected", False)]
    for run in runs:
        assert run.labels == cifar_cnn.labels
        assert run.frames[-1].rejected
        assert run.margin == pytest.approx(run.goal.margins(censored.answer(run.image)), abs=1e-3)
        assert run.after == pytest.approx(cifar_cnn.answer(run.image).logits, abs=1e-3)


def copy_samples(folder, numbers):
    samples = [list(cifar_sample().values())[number] for number in numbers]
    return write_images(folder, {f"{each.label}/{each.path.name}": each.path.read_bytes() for each in samples})


@pytest.mark.parametrize(("name", "defence"), [("half-audit", None), ("half-audit-censor", "censor")])
def test_a_half_finished_version_1_audit_resumes(name, defence, cifar_cnn, tmp_path):
    write_images(tmp_path, {"study.jsonl": (V1 / f"{name}.jsonl").read_bytes()})
    journal, photos = Journal(tmp_path / "study.jsonl"), copy_samples(tmp_path / "photos", (0, 1, 10, 44))
    old = journal.read()
    options = {"pixels": 2, "budget": 40, "optimizer": ["hotspot", "de"], "defence": defence, "workers": 1}
    options["upload_sample"] = 0
    done = audit(cifar_cnn, photos, out=tmp_path, **options).study
    assert len(old.rows) < len(done.rows) == done.total
    assert done.rows[: len(old.rows)] == old.rows
    assert journal.read() == done
    assert b'"flagged"' not in journal.path.read_bytes()
    rejected = [clean.image for clean in done.header.clean if clean.status == "rejected"]
    assert rejected == (["airplane/00044.png"] if defence else [])


def test_a_half_finished_version_1_lab_ends_as_version_1_did(cifar_cnn, tmp_path):
    for split in ("train", "test"):
        copy_samples(tmp_path / "few" / split, range(40))
    out = shutil.copytree(V1 / "half-lab", tmp_path / "lab")
    journals = set(out.glob("attacks/*.jsonl"))
    lab = run_defences(DataSet(str(tmp_path / "few")), out, [cifar_cnn], ["censor"], images=2, budget=16, workers=1)
    assert len(set(out.glob("attacks/*.jsonl")) - journals) == 2  # the attackers that had not begun
    whole = Lab.from_json((V1 / "lab-defences.json").read_bytes())
    for ours, theirs in zip(lab.entries, whole.entries, strict=True):
        same = {"name", "defence", "accuracy", "false_alarms", "images", "replays"}
        assert ours.model_dump(include=same) == theirs.model_dump(include=same)
        for new, old in zip(ours.studies, theirs.studies, strict=True):
            assert (new.attacker, new.threat) == (old.attacker, old.threat)
            assert new.margins == pytest.approx(old.margins, abs=2e-3)


def test_a_version_1_link_gives_the_settings_of_its_run():
    link = read_link(parse_qs(V1_LINK), dict.fromkeys(("pixels", "size", "budget", "seed"), (0, 99)), ["model"])
    run = Result.from_json((V1 / "run.json").read_bytes())
    assert Settings(optimizer=link.optimizer, **link.numbers) == run.settings
    assert (link.model, link.target, link.hide, link.problems) == (run.model, str(run.goal.target), ["model"], [])
