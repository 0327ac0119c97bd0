import json
from pathlib import Path

import numpy as np
import pytest
import requests

from onepix_core import attack, load_image, load_model, vulnerability_map
from onepix_core.images.gallery import cifar_sample
from onepix_core.models import download
from onepix_core.models.registry import CERTIFIED_MODEL, MODELS, is_bundled
from onepix_core.models.variants import STUDY_VARIANTS, VARIANTS
from onepix_core.paths import ASSETS
from onepix_core.reporting import claims
from onepix_core.reporting.lab.summary import least_fooled
from onepix_core.search.threat import ONE_PIXEL
from onepix_core.studies.lab import attackers
from onepix_core.studies.lab.claims import judge_claims
from onepix_core.studies.lab.results import Entry, Lab, LabModel, StudyMargins
from onepix_core.studies.rates import Rate
from onepix_core.studies.saved import saved_lab
from onepix_core.ui.defences.diagrams import DIAGRAMS
from tests.toys import coloured_folders, grey, toy, weak_spot, write_images


def entry(name, seed, fooled):
    margins = [1.0] * fooled + [-3.0] * (200 - fooled)
    studies = [
        StudyMargins(attacker=a.id, threat=a.threat, budget=9, margins=margins) for a in attackers.for_variants(9)
    ]
    return Entry(name=name, seed=seed, accuracy=Rate(9, 10), images=range(200), studies=studies)


def verdicts(**fooled):
    runs = ((name.replace("_", "-"), counts) for name, counts in fooled.items())
    entries = [entry(name, seed, count) for name, counts in runs for seed, count in enumerate(counts)]
    lab = saved_lab("celeba").model_copy(update={"entries": entries})
    return [claims.verdicts(claim)["images fooled"] for claim in judge_claims(lab)]


def test_claims_hold_fail_are_within_chance_or_untested():
    found = verdicts(alexnet=[100], alexnet_noise=[50], alexnet_silu=[150], alexnet_dropout=[98], resnet101=[0])
    once = ", but from one training each"
    assert found[1:4] == [f"Holds here{once}", f"Does not hold here{once}", "Within chance"]
    assert found[0] == found[4] == "Could not be tested"


def test_a_gap_that_another_seed_would_close_is_within_chance():
    assert verdicts(alexnet=[99, 100, 101], alexnet_noise=[79, 80, 81])[1] == "Holds here"
    assert verdicts(alexnet=[70, 100, 130], alexnet_noise=[50, 80, 110])[1] == "Within chance"


def test_one_command_trains_attacks_resumes_and_names_what_could_not_be_had(onepix, tmp_path, monkeypatch):
    def no_network(*_, **__):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", no_network)
    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path)
    coloured_folders(tmp_path / "colours", 12)
    command = "lab variants colours --out lab --epochs 10 --images 2 --budget 70 --workers 1 --variant alexnet"
    assert onepix(command)[0] == 0
    weights = Path("lab/models/alexnet-seed0/weights.safetensors")
    trained_at = weights.stat().st_mtime_ns
    printed = onepix(f"{command} --variant alexnet-noise --variant alexnet-pretrained --json")[1].splitlines()
    assert weights.stat().st_mtime_ns == trained_at
    plain, pretrained, noise = map(json.loads, printed[:3])
    assert (plain["accuracy"], noise["accuracy"], pretrained["fooled"]) == (1, 1, {})
    assert "could not be downloaded" in pretrained["problem"]
    first = Lab.from_json(Path("lab/lab.json").read_bytes()).entries[0]
    solo = attack(load_model(weights.parent), load_image("lab/images/00001.png"), pixels=3, size=2, budget=70)
    assert first.scores(attackers.SQUARES)[1].margin == pytest.approx(solo.margin, abs=2e-3)
    assert "other budget" in onepix(command.replace("70", "80"))[0]


def test_a_variant_that_learns_nothing_is_not_called_robust(onepix, tmp_path):
    write_images(tmp_path / "same", {f"{label}/{index}.png": grey() for label in "ab" for index in range(3)})
    line = json.loads(onepix("lab variants same --out lab --epochs 1 --variant resnet18 --json")[1].splitlines()[0])
    assert (line["fooled"], "failed to learn" in line["problem"]) == ({}, True)


@pytest.mark.parametrize("strength", [0.7, 1])
def test_the_exhaustive_attacker_tries_what_the_weak_spot_map_does(strength):
    model = toy(lambda images: weak_spot(images) * [1, strength, 1])
    attacker = attackers.thorough(1, 12 * 12)[0]
    result = attack(model, grey(), optimizer=attacker.optimizer, budget=attacker.budget)
    assert result.margin == pytest.approx(vulnerability_map(model, grey()).margins.max())


def test_the_defences_lab_replays_the_plain_models_attacks(onepix, tmp_path, monkeypatch):
    monkeypatch.setattr(attackers, "EXHAUSTIVE_UP_TO", 0)
    samples = list(cifar_sample().values())[:40]
    files = {f"{split}/{s.label}/{s.path.name}": s.path.read_bytes() for s in samples for split in ("train", "test")}
    write_images(tmp_path / "few", files)
    options = "--model cifar-cnn --defence censor --images 3 --budget 64 --workers 1"
    assert onepix(f"lab defences few --out lab {options}")[0] == 0
    plain, censor = Lab.from_json(Path("lab/lab.json").read_bytes()).entries
    assert len(plain.images) == len(censor.images) == 3
    replay = next(
        each for each in censor.replays if (each.attacker, each.threat) == ("hotspot", attackers.THREE_PIXELS)
    )
    wins = sum(score.success for score in plain.scores(attackers.THREE_PIXELS, ["hotspot"]))
    assert replay.flagged == Rate(wins, wins) != Rate(0, 0)
    assert replay.fooled.hits == 0


@pytest.mark.parametrize("name", ["cifar10", "celeba"])
def test_the_saved_labs_are_whole_and_their_claims_follow_from_their_entries(name):
    lab = saved_lab(name)
    assert tuple(model.name for model in lab.models) == STUDY_VARIANTS
    assert all(len(entry.images) == 300 or entry.problem for entry in lab.entries)
    in_words = [
        {"text": claims.STATEMENTS[each.id], "verdicts": claims.verdicts(each), "evidence": list(claims.evidence(each))}
        for each in judge_claims(lab)
    ]
    assert in_words == json.loads((ASSETS / f"studies/lab-{name}.json").read_bytes())["claims"]  # as version 1 had them


@pytest.mark.parametrize("name", [name for name in filter(is_bundled, MODELS) if name != CERTIFIED_MODEL])
def test_the_saved_labs_were_made_with_the_bundled_weights(name):
    entries = {f"{e.name}-seed{e.seed}": e for e in saved_lab("cifar10").entries}
    saved = (entries | {e.name: e for e in saved_lab("defences").entries})[MODELS[name].weights]
    model, samples = load_model(name), list(cifar_sample().values())
    answers = model.predict([load_image(sample.path) for sample in samples]).argmax(axis=1)
    right = np.flatnonzero([model.labels[a] == sample.label for a, sample in zip(answers, samples, strict=True)])
    assert saved.images[: len(right)] == right.tolist()


def test_every_variant_has_a_diagram_and_the_assets_stay_small():
    assert DIAGRAMS.keys() >= VARIANTS.keys()
    assert sum(file.stat().st_size for file in ASSETS.rglob("*") if file.is_file()) < 30e6


def test_the_headline_calls_a_lead_clear_only_beyond_chance():
    def headline(**fooled):
        entries = [entry(name, 0, count) for name, count in fooled.items()]
        return least_fooled([LabModel(each.name, [each]) for each in entries], ONE_PIXEL)

    assert headline(alexnet=100, resnet18=98)[0].endswith("and “AlexNet” on 50%, a gap that could be chance")
    finding, tests = headline(alexnet=100, resnet18=50, resnet101=51)
    assert finding == "With 1 pixel, “ResNet-18” is fooled on 25% of pictures and “AlexNet” on 50%"
    assert "less often than “AlexNet”, by more than chance" in tests
    assert "and “ResNet-101” could be chance" in tests
    assert "about these trainings" in tests
