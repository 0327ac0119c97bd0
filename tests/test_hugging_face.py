"""Hugging Face folders, made here from tiny random networks."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from benchmarks.own_models import gaps, hugging_face
from onepix_core import OnepixError, load_image, load_model
from onepix_core.explain.saliency import available_methods, saliency
from onepix_core.models.network import copy_module
from onepix_core.models.weights import write_weights
from tests.test_model_forms import PHOTOS

NAMES = {"id2label": {0: "cat", 1: "dog", 2: "frog, green"}}


def saved(folder, family):
    torch.manual_seed(0)
    if family == "vit":
        sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
        config = transformers.ViTConfig(image_size=32, patch_size=8, initializer_range=0.2, **sizes, **NAMES)
        processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32})
    else:
        config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], **NAMES)
        processor = transformers.ConvNextImageProcessor(size={"shortest_edge": 48}, crop_pct=0.875)
    transformers.AutoModelForImageClassification.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("family", ["vit", "resnet"])
def test_a_folder_brings_its_labels_and_preprocessing_and_has_saliency(family, tmp_path):
    model, theirs = hugging_face(saved(tmp_path, family))
    assert model.labels == ("cat", "dog", "frog, green")
    assert gaps(model, theirs, PHOTOS).max() < 0.002
    image = model.resize(load_image(PHOTOS[0]))[None]
    assert "grad-cam" in available_methods(model)
    assert np.ptp(saliency(model, image, 0)) > 0
    net, outputs = transformers.AutoModelForImageClassification.from_pretrained(tmp_path), []
    layer = net.resnet.encoder.stages[-1] if family == "resnet" else net.vit.layers[-1].layernorm_before
    layer.register_forward_hook(lambda *call: outputs.append(call[2]))
    logits = net(model.network.normalise(image)).logits[0]
    (slopes,) = torch.autograd.grad(logits[0] - logits[1:].logsumexp(0), outputs)
    values, slopes = (x[0] if family == "resnet" else x[0, 1:].T.reshape(-1, 4, 4) for x in (outputs[0], slopes))
    coarse = (values * slopes.mean(dim=(1, 2), keepdim=True)).sum(0).relu().detach()
    expected = torch.nn.functional.interpolate(coarse[None, None], model.input_size, mode="bilinear")[0]
    assert coarse.max() > 0
    assert np.allclose(saliency(model, image, 0, "grad-cam"), expected, atol=1e-3 * coarse.max().item())


def test_new_weights_have_the_folders_own_keys_and_load_again(tmp_path):
    model = load_model(saved(tmp_path, "vit"))
    body = copy_module(model.network.body)
    body.classifier.bias += 1
    write_weights(model, body, file := tmp_path / "new.safetensors")
    assert load_file(file).keys() == load_file(tmp_path / "model.safetensors").keys()
    logits = [each.classify(PHOTOS[0]).logits for each in (model, load_model(tmp_path, weights=file))]
    assert np.allclose(logits[0] + 1, logits[1], atol=1e-5)


def test_code_that_comes_with_a_model_is_not_run(tmp_path, monkeypatch):
    monkeypatch.chdir(saved(tmp_path, "resnet"))
    Path("own.py").write_text("open('ran', 'w')")
    Path("config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    with pytest.raises(OnepixError, match="needs code of its own"):
        load_model(tmp_path)
    assert not Path("ran").exists()


def test_what_a_folder_lacks_is_named(tmp_path):
    (saved(tmp_path, "resnet") / "preprocessor_config.json").unlink()
    with pytest.raises(OnepixError, match="no preprocessor_config"):
        load_model(tmp_path)
    assert load_model(tmp_path, input_size=40, mean=0.5, std=0.5).input_size == (40, 40)
    transformers.AutoModel.from_pretrained(tmp_path).save_pretrained(tmp_path / "headless")
    with pytest.raises(OnepixError, match="not a trained image classifier"):
        load_model(tmp_path / "headless")
