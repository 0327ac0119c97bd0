"""Each verdict is true: of odd models, of missed targets, of who was first, and of what ran."""

import json
from itertools import count
from threading import Event
from typing import Literal

import numpy as np
import pytest
from scipy.special import expit

from onepix_core import OnepixError, Result, attack, audit, defend, load_image
from onepix_core.images.gallery import cifar_sample
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.hotspot import Hotspot
from onepix_core.reporting.lab.duel import Duel
from onepix_core.reporting.painting import painted_verdict
from onepix_core.reporting.race import race_verdict
from onepix_core.reporting.verdict import caveat, verdict
from onepix_core.studies.race import Lane, Race
from tests.test_attack import every_optimizer
from tests.test_audit import DOG, EASY, SAFE, by_brightness
from tests.toys import constant, grey, needs_three, read_table, scores, spied, toy, weak_spot, write_images


@every_optimizer
def test_a_search_goes_on_when_the_plain_pass_rejects_a_success(optimizer):
    def flatters_the_first_tries(images):
        return weak_spot(images) + np.array([0, 9 * (len(images) > 5 and next(batches) == 0), 0])

    batches = count()
    result = attack(toy(flatters_the_first_tries), grey(), optimizer=optimizer, budget=5000)
    assert (result.success, result.edits[0][:2]) == (True, (8, 3))
    assert result.found_at > 12


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda images: weak_spot(images) + np.random.default_rng().normal(0, 0.3, (len(images), 3)), "each time"),
        (lambda images: weak_spot(images) + np.array([0, images.mean() / 100, 0]), "rest of the batch"),
    ],
)
def test_an_unsteady_model_is_told_so_before_any_try(function, message):
    with pytest.raises(OnepixError, match=message):
        attack(toy(function), grey())


def redness(images):
    return (images[..., 0].max(axis=(1, 2)) - 200.0) / 20


def test_one_sigmoid_output_must_be_declared_and_a_logit_near_one_need_not():
    def binary(function, **options):
        return toy(function, labels=["no", "yes"], **options)

    with pytest.raises(OnepixError, match='outputs="probabilities"'):
        attack(binary(lambda images: expit(redness(images))), grey())
    assert attack(binary(lambda images: expit(redness(images)), outputs="probabilities"), grey()).success
    assert attack(binary(lambda images: -4 - redness(images)), grey()).before.tolist() == [0, 1]
    assert not attack(binary(lambda images: expit(redness(images)), outputs="logits"), grey(), budget=9).success


@every_optimizer
def test_a_model_that_fails_half_way_ends_in_one_sentence(optimizer):
    def breaks(images):
        if next(calls) > 6:
            raise error
        return constant(images)

    for error in (ValueError("the service\nis down"), KeyError("the service is down")):  # noqa: B007
        calls = count()
        with pytest.raises(OnepixError, match=r"custom does not run .*the service is down"):
            attack(toy(breaks), grey(), optimizer=optimizer)


def test_a_missed_target_that_changes_the_answer_is_called_fooled(onepix):
    def frog_trails_dog(images):
        changed = (images != 100).any(axis=3).sum(axis=(1, 2))
        return scores(2.5, changed, 1.1 * changed - 2)

    result = attack(toy(frog_trails_dog), grey(), pixels=5, target="frog", budget=200)
    assert (result.success, result.found_at, result.outcome) == (False, None, "missed-target")
    assert verdict(result).startswith("Fooled, but the target was missed")
    assert ("into dog" in verdict(result), "frog" in verdict(result), "nothing" in caveat(result)) == (
        True,
        True,
        False,
    )
    painted = painted_verdict(result.labels, result.goal, result.attacked, edited=True)
    assert painted.startswith("Fooled, but the target was missed")
    assert "the target, dog" in verdict(attack(toy(needs_three), grey(), pixels=5, target="dog"))
    assert verdict(attack(toy(constant), grey(), target="frog", budget=9)).startswith("Not fooled into frog")
    assert "Not fooled" not in onepix("attack in.png --target dog --pixels 2 --budget 300")[1]


@every_optimizer
def test_found_at_is_the_first_try_that_a_spy_saw_succeed(optimizer):
    model, spy = spied(weak_spot)
    result = attack(model, grey(), optimizer=optimizer, size=3, pixels=2)
    fooled = weak_spot(np.array(spy.seen[1:])).argmax(axis=1) == 1
    assert result.found_at == 1 + fooled.argmax() <= result.queries
    assert next(frame.queries for frame in result.frames if frame.best > 0) == result.found_at


def test_the_race_is_won_by_the_first_try_and_not_the_first_batch(cifar_cnn):
    race = Race({name: Lane(name) for name in ("hotspot", "de", "pso", "ga")})
    race.run(cifar_cnn, load_image(cifar_sample()["00003"].path), Event(), pixels=3, size=2, seed=22)
    text, _ = race_verdict({name: lane.result for name, lane in race.lanes.items()})
    assert ("Hotspot" in text, "after 4 tries" in text) == (False, True)
    assert text.startswith("Differential evolution, Particle swarm and Genetic algorithm fooled it first")


def test_searches_stopped_before_their_first_try_are_not_said_to_hold():
    model, stop = toy(constant), Event()
    stop.set()
    race = Race({name: Lane(name) for name in ("hotspot", "de")})
    race.run(model, grey(), stop)
    results = {name: lane.result for name, lane in race.lanes.items()}
    assert race_verdict(results)[0].startswith("Stopped after")
    assert Duel.of(*results.values(), model).verdict[0].endswith("with neither model fooled so far.")


@every_optimizer
@pytest.mark.parametrize("fewest", [False, True])
def test_the_best_so_far_never_goes_down(optimizer, fewest):
    def punishes_at_first(images):
        changed = (images != 100).any(axis=3).sum(axis=(1, 2))
        return scores(2.5, np.where(changed == 0, 2.4, changed))

    result = attack(toy(punishes_at_first), grey(), optimizer=optimizer, pixels=6, fewest=fewest, budget=400)
    assert (np.diff([frame.best for frame in result.frames]) >= 0).all()


def test_what_is_recorded_is_what_ran(tmp_path):
    repaired = defend(toy(weak_spot), "repair")
    adapted = attack(repaired, grey(), pixels=2, budget=300)
    assert (Hotspot() != Hotspot(run=1), adapted.settings.optimizer) == (True, Hotspot(run=2))
    recorded = Result.from_json(adapted.to_json()).settings.optimizer
    assert attack(repaired, grey(), optimizer=recorded, pixels=2, budget=300).edits == adapted.edits

    folder = write_images(tmp_path / "in", {"a.png": grey()})
    options = {"out": tmp_path / "out", "pixels": 2, "budget": 300, "workers": 1}
    done = audit(toy(weak_spot), folder, defence="repair", **options)
    assert [row["adapted"] for row in read_table(tmp_path / "out/attacks.csv")] == ["", "run=2"]
    assert ["only its scores" in finding.sentence for finding in done.findings] == [True, False]
    with pytest.raises(OnepixError, match="other settings"):
        audit(toy(weak_spot), folder, defence="repair", optimizer=Hotspot(run=1), **options)
    censored = audit(toy(weak_spot), folder, defence="censor", **options | {"out": tmp_path / "censor"})
    assert "the censor’s threshold" in censored.findings[1].sentence


class Climb(Optimizer):
    name: Literal["climb"] = "climb"
    title = "Climbing"
    steps: tuple[int, int] = (8, 8)

    def search(self, objective, rng):
        while True:
            objective(objective.space.random(self.steps[0], rng))


class Louder(Hotspot):
    volume: int = 11


@pytest.mark.parametrize("kind", [Climb, Louder])
def test_a_users_own_optimizer_is_audited_resumed_and_stored(kind, tmp_path):
    folder = write_images(tmp_path / "in", {"a.png": EASY, "b.png": SAFE})
    options = {"out": tmp_path / "out", "pixels": 1, "budget": 60, "workers": 1}
    for _ in range(2):
        assert audit(toy(by_brightness), folder, optimizer=kind(), **options).rate == 0.5
    with pytest.raises(OnepixError, match="other settings"):
        audit(toy(by_brightness), folder, **options)
    result = attack(toy(weak_spot), grey(), optimizer=kind(), budget=20)
    opened = Result.from_json(result.to_json())
    assert (json.loads(opened.to_json()), opened.settings.optimizer.title) == (json.loads(result.to_json()), kind.title)


FACTORY = """
from tests.test_audit import by_brightness
from tests.toys import constant, toy
def good(): return toy(by_brightness)
def lazy(): return toy(constant)
"""


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("pets --model m.py:good --fail-above 10%", 0),
        ("pets --model m.py:good --min-accuracy 90%", 0),
        ("pets --model m.py:good --min-accuracy 99%", 3),
        ("pets --model m.py:lazy --fail-above 10%", 3),
        ("pets --model m.py:lazy", 0),
        ("pets/cat --model m.py:good --min-accuracy 10%", 3),
    ],
)
def test_the_gate_does_not_pass_a_model_that_is_right_by_chance(options, code, onepix, tmp_path):
    pictures = {f"{label}/{n}.png": image for label, image in (("cat", SAFE), ("dog", DOG)) for n in range(6)}
    write_images(tmp_path / "pets", pictures | {"dog/odd.png": SAFE})
    (tmp_path / "m.py").write_text(FACTORY)
    assert onepix(f"audit {options} --out out --pixels 1 --budget 5 --workers 1")[0] == code
