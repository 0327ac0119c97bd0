from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import timm
import torch
import torchvision
from captum.attr import LayerGradCam
from torch import nn

from onepix_core import Classifier, OnepixError, attack, load_image
from onepix_core.explain import methods
from onepix_core.explain.methods import METHODS
from onepix_core.explain.ripple import ripple
from onepix_core.explain.saliency import available_methods, saliency
from onepix_core.images.gallery import photographs
from onepix_core.reporting.explanations import ripple_summary
from onepix_core.reporting.pictures import before_after_change
from tests.architectures import WITH_GRADIENTS, random_model
from tests.toys import constant, grey, toy

NO_RELU = {"cifar-alexnet-silu", "efficientnet-b0", "efficientnet-b7", "vit-b16"}


@pytest.mark.parametrize("name", WITH_GRADIENTS)
def test_every_method_on_every_architecture(name, monkeypatch):
    monkeypatch.setattr(methods, "INTEGRATION_STEPS", 2)
    monkeypatch.setattr(methods, "OCCLUSION_CELLS", 2)
    model = random_model(name)
    image = model.resize(load_image(photographs()["tabby_cat"].path))[None]
    logits = model.answers(image).logits
    assert ("guided-backprop" in available_methods(model)) == (name not in NO_RELU)
    assert "grad-cam" in available_methods(model)
    for method in available_methods(model):
        first, second = (saliency(model, image, int(index), method)[0] for index in np.argsort(-logits[0])[[0, 2]])
        assert first.shape == model.input_size
        assert np.isfinite(first).all()
        assert np.ptp(first) > 0, method
        assert not np.array_equal(first, second), method
    assert np.array_equal(model.answers(image).logits, logits)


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


def two_classes(body):
    return Classifier.from_module(body, input_size=64, labels=["a", "b"])


def enlarged(coarse):
    return nn.functional.interpolate(coarse, (64, 64), mode="bilinear")[0, 0].detach().numpy()


IMAGE = np.random.default_rng(0).integers(0, 256, (1, 64, 64, 3), np.uint8)
INPUTS = torch.tensor(IMAGE / 255, dtype=torch.float32).permute(0, 3, 1, 2)


def test_grad_cam_agrees_with_captum_on_a_convolutional_network():
    torch.manual_seed(0)
    body = torchvision.models.resnet18(num_classes=2).eval()
    expected = LayerGradCam(lambda images: body(images).diff()[:, 0], body.layer4).attribute(INPUTS)
    for index, sign in ((1, 1), (0, -1)):
        ours = saliency(two_classes(body), IMAGE, index, "grad-cam")[0]
        assert np.allclose(ours, enlarged((sign * expected).relu()), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "layer", "side", "options"),
    [
        ("swin_tiny_patch4_window7_224", "norm", 8, {"depths": (1, 1), "num_heads": (1, 2), "window_size": 4}),
        ("eva02_tiny_patch14_224", "blocks.2", 4, {"depth": 3, "patch_size": 16}),
        ("resmlp_12_224", "blocks.11", 4, {}),
        ("gmlp_ti16_224", "blocks.29", 4, {}),
        ("cait_xxs24_224", "blocks.2", 4, {"depth": 3}),
        ("vit_tiny_patch16_224", "blocks.2.norm1", 4, {"depth": 3}),
    ],
)
def test_grad_cam_reads_the_last_block_of_models_without_convolutions(name, layer, side, options):
    torch.manual_seed(0)
    body, outputs = timm.create_model(name, img_size=64, num_classes=2, **options).eval(), []
    nn.init.normal_(body.get_classifier().weight)
    for key, weight in body.named_parameters():
        if key.endswith(("ls1", "ls2")):  # untrained, ResMLP's blocks pass their input on, and all look alike
            nn.init.ones_(weight)
    model = two_classes(body)
    body.get_submodule(layer).register_forward_hook(lambda *call: outputs.append(call[2]))
    (gradient,) = torch.autograd.grad(body(INPUTS).diff().sum(), outputs)
    values, slopes = (each.flatten(0, -2)[-(side**2) :] for each in (outputs[0], gradient))
    signed = (values @ slopes.mean(dim=0)).reshape(1, 1, side, side)
    for index, sign in ((1, 1), (0, -1)):
        ours = saliency(model, IMAGE, index, "grad-cam")[0]
        assert np.allclose(ours, enlarged((sign * signed).relu()), atol=1e-3 * signed.abs().max().item())
    assert signed.std() > 0


def test_a_model_whose_only_map_is_its_first_layer_has_no_grad_cam_and_its_ripple_says_so():
    torch.manual_seed(0)
    body = torchvision.models.VisionTransformer(64, 16, 2, 2, 16, 16, num_classes=2)
    nn.init.normal_(body.heads.head.weight)
    model = two_classes(body)
    assert "grad-cam" not in available_methods(model)
    with pytest.raises(OnepixError, match="no map of places in the last layers"):
        saliency(model, IMAGE, 0, "grad-cam")
    assert "the last layer that can be drawn" in ripple_summary(ripple(model, attack(model, IMAGE[0], budget=10)))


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
