"""A model that sees no colour is attacked with grey edits."""

import numpy as np
import pytest
from torch import nn

from onepix_core import Classifier, Result, attack
from onepix_core.optimizers.table import OPTIMIZERS
from tests.toys import grey


@pytest.fixture(scope="module")
def brightest():
    """Dog wins once any pixel is brighter than 0.9."""
    module = nn.Sequential(nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(1, 1))
    nn.init.constant_(module[2].weight, 10)
    nn.init.constant_(module[2].bias, -9)
    return Classifier.from_module(module, input_size=8, labels=["cat", "dog"], channels=1, outputs="logits")


@pytest.mark.parametrize("options", [*({"optimizer": name} for name in OPTIMIZERS), {"pixels": "auto"}])
def test_every_edit_is_grey(brightest, options):
    result = Result.from_json(attack(brightest, grey(8, 8) + np.uint8([50, 0, 0]), **options).to_json())
    assert result.success and result.threat.grey and result.edits[0].r > 0.9 * 255
    assert not np.ptp(result.image, axis=2).any()
    assert not any(np.ptp(frame.dots[:, 2:], axis=1).any() for frame in result.frames)


def test_dots_on_a_colour_photo_are_grey(brightest):
    photo = grey(40, 40) + np.uint8([50, 0, 0])
    result = attack(brightest, photo, robust=True, size=3, budget=100)
    assert result.success and set(result.photo[(result.photo != photo).any(axis=2)].ravel()) == {255}
