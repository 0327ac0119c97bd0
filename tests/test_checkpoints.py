"""Weights as training loops save them, and the commands' options for a user's own model."""

import hashlib
import json
import shlex
import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
import typer
from safetensors.torch import load_file

from onepix_core import OnepixError, load_model
from onepix_core.cli.main import commands
from onepix_core.cli.own_model import ManyModelOptions, ModelOptions
from onepix_core.models.network import copy_module
from onepix_core.models.weights import weights_hash, write_weights
from onepix_core.paths import ASSETS
from tests.toys import constant, toy

FACTORY = """
from torch import nn
from torchvision import transforms

def make(classes=3):
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Flatten(), nn.Linear(4 * 6 * 6, classes)).eval()

steps = transforms.Compose([transforms.Resize((8, 8)), transforms.ToTensor()])
"""
STATED = {"labels": "a,b,c", "input_size": 8, "mean": 0, "std": 1}
OPTIONS = "--model net.py:make --labels a,b,c --input-size 8 --mean 0 --std 1"
IMAGES = np.random.default_rng(0).integers(0, 256, (2, 8, 8, 3), np.uint8)
INPUTS = torch.tensor(IMAGES / 255, dtype=torch.float32).permute(0, 3, 1, 2)


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.py").write_text(FACTORY)
    exec(FACTORY, names := {})
    torch.manual_seed(0)
    return names["make"]


def under(prefix, net):
    return {prefix + key: tensor for key, tensor in net.state_dict().items()}


def loaded(saved, file="w.pth", **stated):
    torch.save(saved, file)
    return load_model("net.py:make", weights=file, **STATED | stated)


def answers_as(model, net):
    return np.allclose(model.answers(IMAGES).logits, net(INPUTS).detach(), atol=1e-5)


def lightning(net):
    return {"epoch": 1, "state_dict": under("model.", net) | {"loss.weight": torch.ones(3)}, "hyper_parameters": {}}


SAVED = {
    "w.pt": lambda net: net.state_dict(),
    "w.pth": lambda net: {"model_state_dict": net.state_dict(), "optimizer": {"state": {0: {"m": torch.ones(2)}}}},
    "w.pth.tar": lambda net: {"state_dict": under("module.", net), "args": Namespace(lr=1), "best": np.float64(0.9)},
    "w.ckpt": lightning,
    "compiled.pt": lambda net: under("net._orig_mod.", net),
    "old.pth": lambda net: {key: each for key, each in under("", net).items() if "tracked" not in key},
    "twice.pt": lambda net: {"model": net.state_dict(), "best": net.state_dict()},
}


@pytest.mark.parametrize("file", SAVED)
def test_the_weights_are_found_wherever_they_were_put(file, make):
    assert answers_as(loaded(SAVED[file](net := make()), file), net)


def test_of_two_sets_of_weights_the_user_chooses(make):
    saved = {"model": (net := make()).state_dict(), "model_ema": under("module.", averaged := make())}
    with pytest.raises(OnepixError, match=r"--weights-key model or model_ema\.module"):
        loaded(saved)
    assert answers_as(loaded(saved, weights_key="model"), net)
    assert answers_as(loaded(saved, weights_key="model_ema"), averaged)


def test_the_keys_that_differ_are_named(make):
    state = under("model.", make(5)) | {"model.4.weight": torch.ones(1)}
    del state["model.0.bias"]
    with pytest.raises(OnepixError) as refused:
        loaded({"state_dict": state})
    for words in ("3.weight is (5, 144) in the file and (3, 144)", "from the file: 0.bias.", "in the file: 4.weight."):
        assert words in str(refused.value)


class Touches:
    """Unpickled in full, it leaves a file behind."""

    def __reduce__(self):
        return Path.touch, (Path("touched"),)


@pytest.mark.parametrize("saved", [lambda net: net, lambda net: {"model": net.state_dict(), "extra": Touches()}])
def test_a_pickle_is_not_opened_and_the_line_given_converts_it(saved, make, monkeypatch):
    with pytest.raises(OnepixError, match="could run code") as refused:
        loaded(saved(net := make()), "it's mine.pth")
    assert not Path("touched").exists()
    _, _, code, *files = shlex.split(str(refused.value).splitlines()[-1])
    monkeypatch.setattr(sys, "argv", ["-c", *files])
    exec(code, {})
    assert answers_as(load_model("net.py:make", weights=files[1], **STATED), net)


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs", b"PK\x03\x04 cut short"])
def test_a_damaged_file_is_called_damaged(content, make):
    Path("w.pth").write_bytes(content)
    with pytest.raises(OnepixError, match="damaged"):
        load_model("net.py:make", weights="w.pth", **STATED)


def test_a_known_architecture_is_built_for_grey_if_its_weights_are(make):
    net = torchvision.models.squeezenet1_1(num_classes=3).eval()
    net.features[0] = torch.nn.Conv2d(1, 64, 3, 2)
    torch.save(net.state_dict(), "w.pth")
    model = load_model("torchvision:squeezenet1_1", weights="w.pth", **STATED | {"input_size": 32})
    grey = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)
    assert np.allclose(model.classify(grey).logits, net(torch.tensor(grey)[None, None] / 255).detach(), atol=1e-5)


def test_new_weights_are_written_under_the_users_own_keys(make):
    model = loaded(saved := lightning(make()), "w.ckpt", bgr=True)
    body, new = copy_module(model.network.body), make()
    body.load_state_dict(new.state_dict())
    write_weights(model, body, file := Path("new.safetensors"))
    written, expected = load_file(file), lightning(new)["state_dict"]
    assert written.keys() == saved["state_dict"].keys()
    assert all(written[key].equal(expected[key]) for key in expected)
    again = type(model).from_spec(model.spec, body)
    assert answers_as(again, lambda inputs: new(inputs.flip(1)))


def test_a_built_in_model_takes_other_weights_of_its_own_shape():
    model = load_model("cifar-cnn", weights=ASSETS / "models/cifar-cnn-hardened/weights.safetensors")
    assert np.array_equal(model.predict(IMAGES), load_model("cifar-cnn-hardened").predict(IMAGES))


def test_the_hash_is_the_files_or_else_follows_the_tensors(make):
    model = loaded(make().state_dict())
    assert weights_hash(model) == (hashlib.sha256(Path("w.pth").read_bytes()).hexdigest(), "w.pth")
    first, same, other = (weights_hash(load_model(name)) for name in ("cifar-cnn", "cifar-cnn", "cifar-cnn-hardened"))
    assert first == same != other
    assert weights_hash(toy(constant)) is None


def test_compared_weights_are_named_by_their_files(make):
    nets = {"a/best.pt": make(), "b/best.pt": make()}
    for file, net in nets.items():
        Path(file).parent.mkdir()
        torch.save(net.state_dict(), file)
    stated = {key: str(value) for key, value in STATED.items()}
    models = ManyModelOptions(["net.py:make"], [*map(Path, nets)], **stated).open()
    assert [model.name for model in models] == list(nets)
    assert all(map(answers_as, models, nets.values()))


def test_every_command_that_takes_a_model_takes_the_same_options():
    for name in ("attack", "predict", "explain", "map", "audit", "certify", "app"):
        options = {option.name for option in typer.main.get_command(commands).commands[name].params}
        assert options >= vars(ModelOptions()).keys(), name


@pytest.mark.parametrize("command", ["predict in.png", "map in.png"])
def test_commands_run_on_a_checkpoint(command, onepix, make):
    torch.save(lightning(make()), "w.ckpt")
    options = "--model net.py:make --weights w.ckpt --labels a,b,c --preprocess net.py:steps"
    code, out = onepix(f"{command} {options} --json")
    assert code == 0 and json.loads(out)


def test_explain_draws_the_saliency_of_a_model_that_has_no_ripple(onepix):
    Path("flat.py").write_text("from torch import nn\nnet = nn.Sequential(nn.Flatten(), nn.Linear(192, 3))")
    code, out = onepix(f"explain in.png {OPTIONS.replace('net.py:make', 'flat.py:net')} --budget 20 --out a.png")
    assert code == 0 and "no ripple" in out and Path("a.png").exists()


@pytest.mark.parametrize("line", [f"predict in.png {OPTIONS} --mean=1", "lab variants --out a --out b"])
def test_a_repeated_option_is_never_dropped(line, onepix):
    assert onepix(line)[0] == 2
