import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from onepix_core import OnepixError, Result, attack, load_image
from onepix_core.attacks.examples import examples, opening_run
from onepix_core.attacks.stronger import stronger
from onepix_core.images.encoding import png_bytes
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.reporting.verdict import caveat, verdict
from onepix_core.search.history import MAX_FRAMES
from tests.toys import constant, grey, needs_three, paint_by_hand, scores, spied, toy, weak_spot

BLACK_BOX = [name for name, kind in OPTIMIZERS.items() if not kind.white_box]
every_optimizer = pytest.mark.parametrize("optimizer", BLACK_BOX)


@every_optimizer
def test_finds_a_planted_weak_spot(optimizer):
    result = attack(toy(weak_spot), grey(), optimizer=optimizer, budget=5000)
    assert result.success
    assert [(edit.x, edit.y) for edit in result.edits] == [(8, 3)]
    assert weak_spot(result.image[None]).argmax() == 1


@every_optimizer
@pytest.mark.filterwarnings("error")
def test_a_constant_model_uses_the_budget_and_reports_its_closest_attempt(optimizer):
    model, spy = spied(constant)
    result = attack(model, grey(), optimizer=optimizer, pixels=2, budget=333)
    assert (result.success, result.queries, result.stop_reason) == (False, 333, "budget")
    assert len(spy.seen) == 333 + 2  # the clean prediction and the final check go uncounted
    assert result.edits
    assert verdict(result).startswith("Not fooled within 333 tries")
    assert stronger(result)[:2] == (3, 1)


@every_optimizer
def test_the_count_of_a_success_equals_a_spys(optimizer):
    model, spy = spied(weak_spot)
    assert attack(model, grey(), optimizer=optimizer, budget=5000).queries == len(spy.seen) - 2


@pytest.mark.parametrize("optimizer", sorted({*BLACK_BOX} - {"random"}))
def test_logits_whose_confidences_round_to_one_still_guide_the_search(optimizer):
    def steep(images):
        return weak_spot(images) * 5000

    assert toy(steep).predict([grey()]).tolist() == [[1, 0, 0]]
    assert attack(toy(steep), grey(), optimizer=optimizer, budget=5000).success


@every_optimizer
def test_a_flip_to_a_third_class_is_no_targeted_success(optimizer):
    result = attack(toy(needs_three), grey(), optimizer=optimizer, pixels=5, target="frog", budget=200)
    assert not result.success
    assert attack(toy(needs_three), grey(), optimizer=optimizer, pixels=5, target="DOG", budget=200).success


@every_optimizer
def test_a_model_that_needs_three_pixels_reports_three(optimizer):
    model, spy = spied(needs_three)
    result = attack(model, grey(), optimizer=optimizer, pixels=8, fewest=True, budget=900)
    assert result.success
    assert len(result.edits) == result.changed_pixels == 3
    assert result.queries == len(spy.seen) - 2 <= 900
    assert result.frames[-1].best > 0


@st.composite
def extreme_optimizers(draw):
    name = draw(st.sampled_from(BLACK_BOX))
    rules = OPTIMIZERS[name].model_json_schema()["properties"]
    rules = {key: rule.get("anyOf", [rule])[0] for key, rule in rules.items()}
    ends = {key: rule.get("enum") or [rule["minimum"], rule["maximum"]] for key, rule in rules.items() if key != "name"}
    return make_optimizer(name, {key: draw(st.sampled_from(values)) for key, values in ends.items()})


@pytest.mark.filterwarnings("error")
@given(
    extreme_optimizers(), st.integers(3, 9), st.integers(3, 9), st.integers(1, 4), st.integers(1, 3), st.integers(0, 99)
)
def test_edits_stay_inside_and_touch_nothing_else(optimizer, height, width, pixels, size, seed):
    rng = np.random.default_rng(seed)
    image, weights = rng.integers(0, 256, (height, width, 3), np.uint8), rng.normal(size=(height, width, 3))
    model, spy = spied(lambda images: scores(1e6, (images * weights).sum(axis=(1, 2, 3)), -1e6), (height, width))
    result = attack(model, image, optimizer=optimizer, pixels=pixels, size=size, budget=150, seed=seed)
    assert result.queries == len(spy.seen) - 2 <= 150
    assert all(0 <= x <= width - size and 0 <= y <= height - size for frame in result.frames for x, y, *_ in frame.dots)
    assert np.array_equal(result.image, paint_by_hand(image, result.edits, size))
    assert len(result.edits) <= pixels
    if optimizer.name != "boundary":  # which also learns from tries with more edits
        assert max((seen != image).any(axis=2).sum() for seen in spy.seen) <= pixels * size**2
        assert result.margin == pytest.approx(max(np.diff(spy.function(np.array(spy.seen[1:]))[:, :2]).ravel()))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_simultaneous_seeded_runs_equal_their_solo_runs(optimizer, cifar_cnn, opening_image):
    def run(seed):
        result = attack(cifar_cnn, opening_image, optimizer=optimizer, pixels=2, budget=150, seed=seed)
        return result.edits, result.queries, result.margin

    solo = [run(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(4))) == solo
    assert solo[0] != solo[1]


@pytest.mark.parametrize("name", ["de", "pso", "ga"])
def test_the_studys_presets_run(name):
    assert attack(toy(weak_spot), grey(), optimizer=make_optimizer(name, preset="study"), budget=5000).success


def test_time_limit_and_stop_end_the_search():
    def slow(images):
        time.sleep(0.01)
        return constant(images)

    assert attack(toy(slow), grey(), optimizer="de", budget=10**6, time_limit=0.05).stop_reason == "time"
    stop = threading.Event()
    result = attack(toy(constant), grey(), optimizer="random", stop=stop, on_progress=lambda *_: stop.set())
    assert (result.stop_reason, result.queries) == ("stopped", 64)


def test_an_image_that_is_already_wrong_is_not_attacked():
    result = attack(toy(constant), grey(), label="dog")
    assert (result.already_wrong, result.success, result.queries, result.edits) == (True, False, 0, [])
    assert verdict(result).startswith("Already wrong")


def test_the_verdict_quotes_the_models_own_confidences():
    result = attack(toy(weak_spot), grey())
    before, after = softmax(weak_spot(np.stack([grey(), result.image])), axis=1)
    assert verdict(result).startswith(
        f"Fooled: 1 pixel of 144 turned cat ({before[0]:.0%}) into dog ({after[1]:.0%}), after {result.found_at} tries"
    )
    assert caveat(result) == ""


def test_a_cheap_win_is_called_one():
    result = attack(toy(lambda images: weak_spot(images) + np.array([0, 2.9, 0])), grey())
    assert "cheap win" in caveat(result)


def test_history_is_bounded_and_its_best_never_falls():
    result = attack(
        toy(lambda images: weak_spot(images) - np.array([0, 9, 0])), grey(), optimizer="sparse-rs", budget=3000
    )
    assert MAX_FRAMES / 2 <= len(result.frames) <= MAX_FRAMES
    assert (result.frames[0].queries, result.frames[-1].queries) == (0, 3000)
    assert (np.diff([frame.best for frame in result.frames]) >= 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimizer": "sgd"}, "no optimizer called 'sgd'"),
        ({"target": "unicorn"}, "no class called 'unicorn'"),
        ({"label": 7}, "no class 7"),
        ({"target": "cat"}, "must be a wrong class"),
        ({"size": 13}, "does not fit"),
        ({"pixels": 0}, "pixels should be greater than or equal to 1"),
        ({"budget": 1.5}, "budget should be a valid integer"),
        ({"time_limit": -1}, "time_limit should be greater than 0"),
    ],
)
def test_bad_settings_get_one_sentence(options, message):
    with pytest.raises(OnepixError, match=message) as caught:
        attack(toy(constant), grey(), **options)
    assert "\n" not in str(caught.value)


def test_a_model_that_turns_nan_mid_search_is_reported():
    with pytest.raises(OnepixError, match="NaN"):
        attack(toy(lambda images: scores(3.0, np.where((images == 100).all(axis=(1, 2, 3)), 0, np.nan))), grey())


def test_the_saved_png_gives_the_same_wrong_answer(cifar_cnn, opening_image):
    result = attack(cifar_cnn, opening_image, pixels=3)
    reloaded = load_image(png_bytes(result.image))
    assert cifar_cnn.predict([reloaded]).argmax() == result.after.argmax() != result.before.argmax()


def test_the_opening_example_is_a_real_success(cifar_cnn, opening_image):
    recorded = opening_run()
    before, after = cifar_cnn.predict([recorded.original, recorded.image])
    assert before.max() > 0.95
    assert before.argmax() == recorded.goal.true_class != after.argmax()
    live = attack(cifar_cnn, opening_image, **examples()["cifar-cnn"].model_dump(exclude={"sample"}))
    assert (live.success, live.edits, live.queries) == (True, recorded.edits, recorded.queries)
    assert len(live.frames) > 8


@every_optimizer
def test_a_run_file_opens_whole(optimizer):
    result = attack(toy(weak_spot), grey(), optimizer=optimizer, pixels=2, size=2, target="dog", budget=100)
    opened = Result.from_json(result.to_json())
    assert opened.to_json() == result.to_json()
    assert (opened.settings, verdict(opened)) == (result.settings, verdict(result))
    assert np.array_equal(opened.image, result.image)
    assert Result.from_json(b"\xef\xbb\xbf" + result.to_json().encode()).edits == result.edits


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "newer onepix"),
        ({"format": "other"}, "not a run"),
        ({"edits": [[50, 0, 0, 0, 0]]}, "damaged"),
        ({"labels": ["a", "b"]}, "damaged"),
        ({"original": "data:image/png;base64,AAAA"}, "damaged"),
        ({"original": 5}, "damaged"),
        ({"before": None}, "damaged"),
        ({"frames": []}, "damaged"),
        ({"settings": {"optimizer": {"name": "sgd"}}}, "damaged"),
    ],
)
def test_a_bad_run_file_gets_one_sentence(change, message):
    stored = json.loads(attack(toy(weak_spot), grey()).to_json())
    with pytest.raises(OnepixError, match=message):
        Result.from_json(json.dumps(stored | change))


def smooth_bowl(images):
    """Each red level counts, and more the nearer it is to (9, 4). Nothing reaches a success."""
    rows, columns = np.indices(images.shape[1:3])
    redness = (images[..., 0] - 100.0).clip(0) * np.exp(-np.hypot(columns - 9, rows - 4) / 6) / 155
    return scores(99.0, redness.sum(axis=(1, 2)))


@pytest.mark.parametrize("optimizer", [name for name in BLACK_BOX if OPTIMIZERS[name].needs_scores])
def test_every_optimizer_learns_from_the_margins(optimizer):
    def margins(name):
        options = {"optimizer": name, "pixels": 4, "budget": 900}
        return np.array([attack(model, grey(24, 24), seed=seed, **options).margin for seed in range(5)])

    model = toy(smooth_bowl, 24)
    assert (margins(optimizer) > margins("random") + 0.2).all()


@pytest.mark.parametrize("robust", [False, True])
def test_a_stop_between_the_batches_of_one_generation_keeps_what_was_scored(robust):
    stop = threading.Event()
    model, _ = spied(lambda images: stop.set() or constant(images), size=80)  # scored four at a time
    stop.clear()
    result = attack(model, grey(80, 80), optimizer="random", pixels=2, robust=robust, stop=stop)
    assert (result.stop_reason, result.queries, result.outcome) == ("stopped", 4, "held")
    assert len(result.edits) == 2
