"""Each form that a user's model comes in, against the user's own code."""

import json
import warnings
from collections import namedtuple
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn
from torchvision import transforms
from torchvision.transforms import v2

from benchmarks.own_models import FIT, FORMS, TO_INPUT, USUAL, Around, gaps, opened
from onepix_core import Classifier, OnepixError, attack, load_image, load_model
from onepix_core.colour.recogniser import Recogniser
from onepix_core.explain.saliency import available_methods, saliency
from onepix_core.images.gallery import photographs
from onepix_core.images.reading import as_image
from onepix_core.models.classifier import check_is_classifier
from onepix_core.scoring.gradient import lead_gradient
from onepix_core.scoring.scorer import gains_from_windows
from tests.toys import LABELS, constant, toy

PHOTOS = [photographs()[name].path for name in ("koala", "rocket", "hens")]
IMAGE = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)


class Touchy(nn.Module):
    """Its scores follow the fine detail of every place, so that a shift or another filter shows."""

    def __init__(self, side=8):
        super().__init__()
        torch.manual_seed(0)
        self.conv1, self.pool, self.fc = nn.Conv2d(3, 4, 3), nn.AdaptiveAvgPool2d(side), nn.Linear(4 * side**2, 3)
        self.conv1.weight.data -= self.conv1.weight.data.mean(dim=(2, 3), keepdim=True) * 0.9

    def forward(self, images):
        return 10 * self.fc(self.pool(self.conv1(images)[..., :192, :192].relu()).flatten(1))


@pytest.mark.parametrize("form", [form for form in FORMS if form != "checkpoint"])
def test_probabilities_are_those_of_the_users_own_code(form, tmp_path):
    assert gaps(*FORMS[form](Touchy().eval(), tmp_path), PHOTOS).max() < 0.002


def test_that_comparison_notices_another_filter(tmp_path):
    net = Touchy()
    wrong = transforms.Compose([transforms.Resize(256, Image.BICUBIC), transforms.CenterCrop(224), TO_INPUT])
    model = Classifier.from_module(net, labels=LABELS, preprocess=wrong)
    assert gaps(model, FORMS["compose"](net, tmp_path)[1], PHOTOS).max() > 0.005


def test_steps_of_the_users_own_are_followed_if_they_only_scale_and_reorder_colours():
    as_in_caffe = transforms.Lambda(lambda pixels: pixels.flip(0) * 255)
    steps = transforms.Compose([FIT, transforms.ToTensor(), as_in_caffe, transforms.Normalize((104, 117, 123), 50)])
    model = Classifier.from_module(net := Touchy(), labels=LABELS, preprocess=steps)
    assert np.allclose(model.predict(PHOTOS[0]), net(steps(opened(PHOTOS[0]))[None]).softmax(1).detach(), atol=1e-3)


def test_a_transform_without_resizing_takes_its_size_and_its_grey_from_the_network():
    net = nn.Sequential(nn.Conv2d(1, 3, 16), nn.Flatten())
    steps = transforms.Compose([transforms.ToTensor(), transforms.Normalize((0.1307,), (0.3081,))])
    model = Classifier.from_module(net, labels=LABELS, preprocess=steps, input_size=16)
    digit = Image.fromarray(IMAGE[..., 0])
    assert np.allclose(model.predict(digit), net(steps(digit)[None]).softmax(1).detach(), atol=1e-4)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([FIT, transforms.RandomHorizontalFlip(0.001), TO_INPUT], "RandomHorizontalFlip .* random"),
        ([v2.RandomResizedCrop(224), TO_INPUT], "RandomResizedCrop"),
        ([FIT, transforms.Pad(4), TO_INPUT], "step Pad"),
        ([transforms.Lambda(lambda image: image.resize((64, 64))), TO_INPUT], "step Lambda .* size"),
        ([FIT, transforms.Lambda(lambda x: x), transforms.functional.equalize, TO_INPUT], "step equalize"),
        ([transforms.CenterCrop(178), transforms.Resize(64), TO_INPUT], "step CenterCrop"),
        ([transforms.Resize(256), TO_INPUT], "does not fix the input's size"),
        ([FIT], "lack ToTensor"),
    ],
)
def test_a_step_that_cannot_be_followed_is_named(steps, message):
    with pytest.raises(OnepixError, match=message):
        Classifier.from_module(Touchy(), labels=LABELS, preprocess=transforms.Compose(steps))


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"preprocess": USUAL, "mean": (0, 0, 0)}, "states the mean already"),
        ({"preprocess": USUAL, "input_size": 32}, "inputs of 224×224"),
        ({"input_size": 32, "mean": (104, 117, 123)}, "input_range=255"),
        ({"input_size": 32, "maen": 0}, "called 'maen'"),
        ({}, "input_size"),
    ],
)
def test_statements_that_cannot_be_right_are_refused(stated, message):
    with pytest.raises(OnepixError, match=message):
        Classifier.from_module(Touchy(), labels=LABELS, **stated)


def small(channels=3, after=None, **stated):
    torch.manual_seed(0)
    net = nn.Sequential(nn.Conv2d(channels, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(4 * 14 * 14, 3))
    return Classifier.from_module(Around(net, after=after), input_size=16, labels=LABELS, **stated)


@pytest.mark.parametrize(
    ("after", "key"),
    [
        (lambda logits: (logits.repeat(1, 2), logits), None),
        (lambda logits: {"logits": logits, "aux": -logits}, None),
        (lambda logits: SimpleNamespace(logits=logits), None),
        (lambda logits: namedtuple("Out", "aux main")(-logits, logits), "main"),
        (lambda logits: [-logits, logits], 1),
    ],
)
def test_scores_are_found_among_other_outputs_for_every_use(after, key):
    plain, model = small(), small(after=after, scores_key=key)
    assert np.array_equal(model.predict(IMAGE), plain.predict(IMAGE))
    assert np.array_equal(saliency(model, IMAGE[None], 1), saliency(plain, IMAGE[None], 1))
    assert gains_from_windows(model)


def test_two_outputs_that_could_be_the_scores_are_not_guessed_between():
    with pytest.raises(OnepixError, match=r"returns a \(3,\), b \(3,\) .* scores_key"):
        small(after=lambda logits: {"a": logits, "b": -logits}).predict(IMAGE)


@pytest.mark.parametrize("stated", [{"channels": 1}, {"bgr": True, "mean": (0.1, 0.4, 0.9), "std": (0.2, 0.5, 1)}])
def test_grey_and_bgr_networks_keep_true_gradients_and_fast_scoring(stated):
    model, step = small(**stated), np.zeros_like(IMAGE)
    image = model.resize(IMAGE // 2)
    step[5, 5, : 1 if "bgr" in stated else 3] = 2
    leads = np.diff(model.answers(np.stack([image, image + step])).logits[:, :2]).ravel()
    slope = lead_gradient(model.network, image[None], [1], [0])[1]
    assert (slope * step).sum() == pytest.approx(leads[1] - leads[0], rel=0.05)
    assert gains_from_windows(model)
    assert saliency(model, image[None], 0, "occlusion").shape == (1, 16, 16)


def test_a_grey_model_sees_only_grey():
    seen = []
    toy(lambda images: seen.append(images) or constant(images), 16, channels=1).answers(IMAGE[None])
    assert np.array_equal(seen[0][0, ..., 0], Image.fromarray(IMAGE).convert("L"))
    assert not np.ptp(small(1).resize(load_image(PHOTOS[0])), axis=2).any()


@pytest.mark.parametrize("freeze", [False, True])
def test_torchscript_is_attacked_explained_and_sent_to_workers(freeze):
    net = Touchy(2).eval()
    with warnings.catch_warnings(action="ignore"):
        script = torch.jit.freeze(torch.jit.script(net)) if freeze else torch.jit.script(net)
    model, plain = (Classifier.from_module(each, input_size=16, labels=LABELS) for each in (script, net))
    assert np.allclose(cloudpickle.loads(cloudpickle.dumps(model)).predict(IMAGE), plain.predict(IMAGE), atol=1e-5)
    assert attack(model, IMAGE, pixels="auto", budget=100).success
    assert available_methods(model) == ["gradient", "integrated-gradients", "occlusion"]
    assert np.allclose(saliency(model, IMAGE[None], 0), saliency(plain, IMAGE[None], 0), atol=1e-5)


FIVE = ["a", "b", "c", "d", "e"]


def service(answer, outputs):
    return toy(lambda images: [answer] * len(images), labels=FIVE, outputs=outputs)


@pytest.mark.parametrize(
    ("answer", "outputs"),
    [
        ({"d": 0.7, "b": 0.2}, "top"),
        ([("d", 0.7), ("B", np.float32(0.2))], "top"),
        ([(3, 0.7), (1, 0.2)], "top"),
        ([{"label": "d", "score": 0.7}, {"Name": "b", "Confidence": 0.2}], "top"),
        ([None, 0.2, np.nan, 0.7, 0], "top"),
        ([0, 0.2, 0, 0.7, 0], "probabilities"),
    ],
)
def test_top_scores_are_read_as_services_give_them(answer, outputs):
    model = service(answer, outputs)
    assert model.gives == "top"
    assert np.allclose(model.predict(IMAGE), [0.1 / 3, 0.2, 0.1 / 3, 0.7, 0.1 / 3])
    assert [model.classify(IMAGE)[0].has_score(index) for index in range(5)] == [False, True, False, True, False]


@pytest.mark.parametrize(
    ("answer", "outputs"),
    [("d", "label"), (np.int64(3), "label"), (["d"], "label"), ([0, 0, 0, 1, 0], "probabilities")],
)
def test_a_label_is_a_name_or_an_index(answer, outputs):
    model = service(answer, outputs)
    assert (model.gives, model.classify(IMAGE)[0].has_score(3)) == ("label", False)
    assert np.allclose(model.predict(IMAGE), [0, 0, 0, 1, 0])


@pytest.mark.parametrize(
    ("answer", "outputs", "message"),
    [
        ("d", None, 'outputs="label"'),
        (3, None, 'outputs="label"'),
        ({"d": 0.7}, None, 'outputs="top"'),
        ("z", "label", "answered 'z'"),
        (0.7, "label", "neither"),
        ({"d": 70}, "top", "divide percentages"),
        ([], "top", "named no class"),
        (["d", "b"], "top", "list of"),
    ],
)
def test_an_answer_that_cannot_be_read_is_named(answer, outputs, message):
    with pytest.raises(OnepixError, match=message):
        service(answer, outputs).predict(IMAGE)


def test_a_model_that_is_sure_of_every_probe_keeps_its_probabilities():
    def sure_unless_flat(images):
        return np.where(np.ptp(images, axis=(1, 2, 3)) > 0, 1, 0.7)

    model = toy(sure_unless_flat, labels=["no", "yes"], outputs="probabilities")
    assert np.allclose(model.predict(np.zeros((12, 12), np.uint8)), [0.3, 0.7])


def test_predict_shows_no_confidence_that_the_model_did_not_give(onepix):
    Path("service.py").write_text(
        "from tests.test_model_forms import service\n"
        "def top(): return service({'d': 0.7, 'b': 0.2}, 'top')\n"
        "def label(): return service('d', 'label')\n"
    )
    assert onepix("predict in.png --model service.py:top") == (0, "in.png: d 70%, b 20%\n")
    assert json.loads(onepix("predict in.png --model service.py:label --json")[1])["confidence"] is None


TENSOR = torch.from_numpy(IMAGE).permute(2, 0, 1)
OPAQUE = np.dstack([IMAGE, np.full((16, 16), 255, np.uint8)])


@pytest.mark.parametrize(
    "form",
    [Image.fromarray(IMAGE), IMAGE / 255, np.float32(IMAGE), IMAGE.astype(np.uint16) * 257, OPAQUE, TENSOR],
)
def test_pictures_are_taken_in_every_usual_form(form):
    assert np.array_equal(as_image(form), IMAGE)


def test_predict_takes_one_picture_a_list_or_a_batch(tmp_path):
    model, floats = small(), (TENSOR / 255).requires_grad_()
    Image.fromarray(IMAGE).save(file := tmp_path / "a.png")
    (expected,) = model.answers(IMAGE[None]).confidences
    for given, count in (
        (file, 1),
        (str(file), 1),
        (floats, 1),
        (torch.stack([floats] * 3), 3),
        ([file, floats[None]], 2),
    ):
        assert np.allclose(model.predict(given), [expected] * count) and len(model.predict(given)) == count
    greys = np.stack([IMAGE[..., 0]] * 2)
    assert np.array_equal(model.predict(greys), model.predict(greys[..., None].repeat(3, axis=3)))
    assert np.array_equal(as_image(greys[0]), as_image(TENSOR[:1]))


def test_a_pillow_image_is_turned_as_its_file_is(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(IMAGE[:8]).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(as_image(Image.open(tmp_path / "a.png")), np.rot90(IMAGE[:8], -1))


@pytest.mark.parametrize(
    "form", [TO_INPUT(Image.fromarray(IMAGE)), IMAGE / 100, IMAGE * np.nan, np.stack([IMAGE] * 2), None]
)
def test_an_unclear_picture_is_refused(form):
    with pytest.raises(OnepixError, match=r"not clear what black and white|Expected"):
        as_image(form)


@pytest.mark.parametrize(("bare", "way"), [(Touchy(), "from_module"), (constant, "from_function"), ("a", "load_model")])
def test_a_bare_model_is_told_how_to_become_a_classifier(bare, way):
    with pytest.raises(OnepixError, match=way):
        check_is_classifier(bare)


def test_the_car_colour_model_loads_by_name():
    car = np.full((48, 48, 3), (30, 60, 200), np.uint8)
    model, (reading,) = load_model("car-colour"), Recogniser.load().read([car])
    assert model.labels[model.predict(car).argmax()] == reading.name == "blue"
    assert model.predict(car).max() == pytest.approx(reading.confidence, abs=1e-4)
