from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch import nn

from onepix_core import Classifier, OnepixError, load_image
from onepix_core.explain import methods
from onepix_core.explain.methods import METHODS
from onepix_core.explain.pictures import before_after_change
from onepix_core.explain.saliency import available_methods, saliency
from onepix_core.images.gallery import photographs
from onepix_core.models.registry import MODELS
from tests.architectures import random_model
from tests.toys import constant, grey, toy

NO_RELU = {"cifar-alexnet-silu", "efficientnet-b0", "efficientnet-b7", "vit-b16"}


@pytest.mark.parametrize("name", MODELS)
def test_every_method_on_every_architecture(name, monkeypatch):
    monkeypatch.setattr(methods, "INTEGRATION_STEPS", 2)
    monkeypatch.setattr(methods, "OCCLUSION_CELLS", 2)
    model = random_model(name)
    image = model.fit(load_image(photographs()["tabby_cat"].path))[None]
    logits = model.logits(image)
    assert ("guided-backprop" in available_methods(model)) == (name not in NO_RELU)
    for method in available_methods(model):
        first, second = (saliency(model, image, int(index), method)[0] for index in np.argsort(-logits[0])[[0, 2]])
        assert first.shape == model.input_size
        assert np.isfinite(first).all()
        assert np.ptp(first) > 0, method
        assert not np.array_equal(first, second), method
    assert np.array_equal(model.logits(image), logits)


def corner_watcher():
    """Class 1 is the brightness of the bottom left 4×4 block of a 32×32 image."""
    module = nn.Sequential(nn.Conv2d(3, 1, 1), nn.ReLU(), nn.AvgPool2d(4), nn.Flatten(), nn.Linear(64, 2))
    with torch.no_grad():
        for parameter in module.parameters():
            parameter.zero_()
        module[0].weight.fill_(1)
        module[4].weight[1, 56] = 1
    return Classifier.from_module(module, input_size=32, labels=["dark", "bright"])


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"grad-cam"}))
def test_maps_find_the_only_block_that_matters(method):
    values = saliency(corner_watcher(), grey(32, 32)[None], 1, method)[0]
    assert values[28:, :4].sum() == pytest.approx(values.sum())
    assert values.sum() > 0


def test_concurrent_maps_equal_solo_maps(cifar_cnn, opening_image):
    def draw(method):
        return saliency(cifar_cnn, opening_image[None], 3, method)

    solo = [draw(method) for method in METHODS]
    with ThreadPoolExecutor(5) as pool:
        assert np.allclose(list(pool.map(draw, [*METHODS] * 3)), solo * 3, atol=1e-5)


def test_before_and_after_share_one_scale():
    maps = np.stack([np.full((12, 12), 1.0), np.full((12, 12), 2.0)])
    before, after, change = before_after_change(maps, grey())
    assert np.array_equal(before, change)
    assert after.mean() > before.mean()


def test_a_function_has_no_saliency():
    with pytest.raises(OnepixError, match="means nothing"):
        saliency(toy(constant), grey()[None], 0)
