"""Fine-tuning works on each form of model that users bring."""

import numpy as np
import pytest
import torch
from torch import nn

from onepix_core import Classifier, load_model
from onepix_core.training.tuning import Tuning
from tests.test_hugging_face import saved


def small(channels, outputs, *last):
    torch.manual_seed(0)
    layers = nn.Conv2d(channels, 4, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, outputs)
    return nn.Sequential(*layers, *last).eval()


def wrapped(module, **stated):
    return Classifier.from_module(module, labels=["dark", "light"], input_size=(9, 14), **stated)


FORMS = {
    "grey": lambda _: wrapped(small(1, 2)),
    "one probability": lambda _: wrapped(small(3, 1, nn.Sigmoid()), outputs="probabilities"),
    "BGR bytes": lambda _: wrapped(small(3, 2), bgr=True, input_range=255),
    "TorchScript": lambda _: wrapped(torch.jit.script(small(3, 2))),
    "Hugging Face": lambda folder: load_model(saved(folder, "vit")),
}


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("masks", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_a_few_steps_raise_the_confidence_in_the_label_and_leave_the_original_alone(form, masks, tmp_path):
    model = FORMS[form](tmp_path)
    images = np.random.default_rng(0).integers(100, 140, (8, *model.input_size, 3), np.uint8)
    before = model.predict(images)
    label = before.mean(axis=0).argmin()
    body = Tuning(model, images, np.full(8, label), steps=6, masks=masks).run("cpu")
    assert Classifier.from_spec(model.spec, body).predict(images)[:, label].mean() > before[:, label].mean()
    assert np.array_equal(model.predict(images), before)
