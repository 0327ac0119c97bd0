import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from onepix_core import OnepixError, attack
from onepix_core.colour import samples
from onepix_core.colour.card import ColourCard, Experiment
from onepix_core.colour.cars import Cars, CarSample, two_tone
from onepix_core.colour.evaluation import roc
from onepix_core.colour.experiments import ROWS
from onepix_core.colour.figures import ColourStudy
from onepix_core.colour.lab_space import distance, to_hex, to_lab
from onepix_core.colour.patches import cut, find_patch
from onepix_core.colour.reading import Reading, top_colours
from onepix_core.colour.recogniser import BUNDLED, NAME, Recogniser
from onepix_core.colour.schemes import SCHEMES
from onepix_core.colour.weightings import loss_targets, loss_weights
from onepix_core.paths import ASSETS
from onepix_core.reporting.colour.summary import reading_in_words
from tests.toys import write_images

RGB = st.tuples(*[st.integers(0, 255)] * 3)
LAB810, PAINTS = SCHEMES["lab810"], {"red": (200, 30, 30), "blue": (30, 60, 200)}


def drawn_car(paint, seed=0):
    """Mostly busy background and dark glass, so that the box's median is not the paint."""
    car = np.random.default_rng(seed).integers(60, 180, (60, 90, 3), np.uint8)
    car[12:30, 15:75], car[30:46, 12:78] = 20, paint
    return car


def test_cielab_has_its_textbook_values():
    assert to_lab([(255, 0, 0), (255, 255, 255)]) == pytest.approx(
        np.array([(53.24, 80.09, 67.2), (100, 0, 0)]), abs=0.02
    )


@given(RGB)
def test_a_colours_class_is_its_octant_or_its_nearest_cell(rgb):
    lab = to_lab(rgb)
    assert to_hex(lab) == "#{:02x}{:02x}{:02x}".format(*rgb)
    assert SCHEMES["rgb8"].classify(lab) == sum(bit for bit, level in zip((4, 2, 1), rgb, strict=True) if level > 127)
    for scheme, axes in ((LAB810, slice(3)), (SCHEMES["lab81"], slice(1, 3))):
        gaps = distance(scheme.centres[:, axes], lab[axes])
        assert gaps[scheme.classify(lab)] == pytest.approx(gaps.min(), abs=1e-3)


def test_the_weightings_are_what_the_study_describes():
    red = to_lab([PAINTS["red"]])
    true = LAB810.classify(red)[0]
    gaps = distance(LAB810.centres, LAB810.centres[true])
    ends = {key: loss_weights(LAB810, red, key)[[true, gaps.argmax()]] for key in ("ones", *"abcdef")}
    expected = {"ones": (1, 1), "a": (0, 1), "b": (1, 0), "c": (0.5, 1), "d": (1, 1), "e": (1, 0.3), "f": (1, 0.8)}
    for key, values in expected.items():
        assert ends[key] == pytest.approx(values, abs=1e-3), key
    assert loss_targets(LAB810, red, 20.9) == pytest.approx(np.exp(-(gaps**2) / (2 * 20.9**2)), abs=1e-5)
    assert loss_targets(LAB810, to_lab(list(PAINTS.values()))).sum() == 2


@given(RGB, RGB)
def test_two_peaks_are_read_back_more_finely_than_a_class(first, second):
    truths = to_lab([first, second])
    if abs(truths[0] - truths[1])[1:].max() > 85:
        colours, _ = top_colours(LAB810, loss_targets(LAB810, truths, 14, exact=True), 0)
        assert distance(truths[:, None], colours[:2]).min(axis=1).max() < 12


def test_lab81_takes_its_lightness_from_the_car_and_low_scores_are_unsure():
    scores = np.full(81, 0.01)
    reading = Reading("red", 0.9, scores, *top_colours(SCHEMES["lab81"], scores, 33))
    assert reading.colours[:, 0].tolist() == [33] * 3
    assert reading.record()["unsure"]
    assert reading_in_words(reading).startswith("unsure")


def test_the_aucs_equal_scikit_learns():
    rng = np.random.default_rng(0)
    truth, scores = rng.random((60, 5)) < [0.3, 0.5, 0.2, 0.4, 0], rng.integers(0, 6, (60, 5)) / 5
    found = roc(truth, scores + truth / 5)
    assert found.pooled == pytest.approx(roc_auc_score(truth, scores + truth / 5, average="micro"))
    assert found.averaged == pytest.approx(roc_auc_score(truth[:, :4], (scores + truth / 5)[:, :4]))


def test_a_derived_box_lies_on_paint_that_suits_the_name_or_nowhere():
    car = drawn_car(PAINTS["red"])
    assert np.median(cut(car, find_patch(car, "red")), axis=(0, 1)).tolist() == list(PAINTS["red"])
    assert find_patch(car, "yellow") is None


def test_a_synthetic_two_tone_car_shows_both_of_its_truths():
    cars = [np.full((64, 64, 3), paint, np.uint8) for paint in PAINTS.values()] * 3
    made = two_tone([CarSample.of(car, None, [car]) for car in cars], np.random.default_rng(0))
    assert made
    for sample in made:
        assert distance(*sample.truths) > 40
        assert distance(to_lab(sample.pixels).reshape(-1, 1, 3), sample.truths).min(axis=0).max() < 3


def annotated(folder, *cars):
    write_images(folder, {"a.png": drawn_car(PAINTS["red"]), "cars.json": json.dumps({"cars": cars}).encode()})
    return folder / "cars.json"


def test_the_truth_is_each_colour_boxs_median(tmp_path):
    car = {
        "image": "a.png",
        "box": [10, 10, 80, 50],
        "colour_boxes": [[20, 28, 30, 40], [20, 14, 30, 20]],
        "name": "Red",
    }
    (sample,) = Cars.load(annotated(tmp_path, car)).train
    assert (sample.name, list(map(to_hex, sample.truths))) == ("red", ["#c81e1e", "#141414"])


def test_every_box_outside_its_image_or_car_is_named(tmp_path):
    wide = {"image": "a.png", "box": [0, 0, 91, 60], "colour_boxes": [[1, 1, 2, 2]]}
    stray = {"image": "a.png", "box": [10, 10, 80, 50], "colour_boxes": [[5, 20, 15, 30]]}
    with pytest.raises(OnepixError, match=r"(?s)Car 1, in a.png.*\[0, 0, 91, 60\].*Car 2.*\[5, 20, 15, 30\].*car box"):
        Cars.load(annotated(tmp_path, wide, stray))
    with pytest.raises(OnepixError, match="number 1 colour_boxes"):
        Cars.load(annotated(tmp_path, {"image": "a.png"}))


def test_the_commands_label_train_evaluate_and_predict_in_order(onepix, tmp_path):
    write_images(
        tmp_path / "cars", {f"{n}/{i}.png": drawn_car(paint, i) for n, paint in PAINTS.items() for i in range(12)}
    )
    assert "24 of 24" in onepix("colour label cars --out notes/cars.json --sheet sheet.png")[1]
    assert "may hold corrections" in onepix("colour label cars --out notes/cars.json")[0]
    assert onepix("colour train notes/cars.json --input-size 16 --epochs 60 --as-study --out model")[0] == 0
    found = json.loads(onepix("colour evaluate cars --model model --out report.html --json")[1])
    assert found["names"]["hits"] == found["names"]["total"] > 0
    assert sorted(sample.name for sample in Cars.load(Path("cars")).val) == ["blue", "blue", "red", "red"]
    assert found["errors"]["Network"]["median"] < found["errors"]["Car-box median"]["median"] / 2
    assert "derived" in Path("report.html").read_text(encoding="utf-8")
    code, printed = onepix("colour predict cars/red/1.png none.png cars/blue/1.png --model model --json")
    assert [line.get("name") for line in map(json.loads, printed.splitlines())] == ["red", None, "blue"]
    assert "none.png" in code
    assert "outside" in onepix("colour predict cars/red/1.png --box 0,0,91,60")[0]
    assert "need --output sigmoid" in onepix("colour train cars --output softmax --weights f --out other")[0]


def test_the_bundled_model_names_the_samples_and_is_attacked_by_name():
    model = Recogniser.load()
    cars = [cut(samples.sample_photo(name), samples.CAR_BOX) for name in samples.PAINTS]
    assert [reading.name for reading in model.read(cars)] == ["red", "blue", "green"]
    assert model.read([cut(samples.sample_photo("Over-exposed"), samples.CAR_BOX)])[0].unsure
    result = attack(model.classifier, cars[0], pixels=10, size=3, budget=500)
    assert result.success
    assert model.classifier.labels[result.after.argmax()] != "red" == model.classifier.labels[result.before.argmax()]


def test_the_saved_study_has_every_row_and_the_bundled_models_settings():
    study = ColourStudy.model_validate_json((ASSETS / "studies/colour.study.json").read_bytes())
    assert {key: row.experiment for key, row in study.rows.items()} == {k: r.experiment(None) for k, r in ROWS.items()}
    assert study.rows[NAME].experiment == ColourCard.read(BUNDLED).experiment == Experiment()
    assert (BUNDLED / "weights.safetensors").stat().st_size < 5e6
