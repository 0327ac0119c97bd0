import json
from pathlib import Path

import cloudpickle
import numpy as np
import onnx
import pytest
import timm
import torch
import torchvision
from onnx import helper
from safetensors.torch import save_model

from onepix_core import OnepixError, load_model
from tests.toys import read_table, write_images

STATED = {"labels": "a,b,c", "input_size": 32, "mean": (0.4, 0.5, 0.6), "std": (0.2, 0.3, 0.4)}
IMAGES = np.random.default_rng(0).integers(0, 256, (3, 32, 32, 3), np.uint8)
INPUTS = ((IMAGES / 255 - STATED["mean"]) / STATED["std"]).astype(np.float32)
FACTORY = """
from torch import nn

class Mine(nn.Module):
    def forward(self, images):
        return images.amax(dim=(2, 3))

def make():
    return Mine()
"""


def save_onnx(file, shape, axes):
    """A model whose scores are each colour's largest value."""
    node = helper.make_node("ReduceMax", ["x"], ["y"], axes=axes, keepdims=0)
    x, y = (helper.make_tensor_value_info(name, 1, dims) for name, dims in (("x", shape), ("y", [shape[0], 3])))
    graph = helper.make_graph([node], "m", [x], [y])
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), file)
    return file


@pytest.mark.parametrize("library", ["timm", "torchvision"])
def test_own_weights_give_the_modules_own_answers(library, tmp_path):
    module = (timm.create_model if library == "timm" else torchvision.models.get_model)(
        "resnet18", num_classes=3
    ).eval()
    save_model(torch.nn.DataParallel(module), tmp_path / "w.safetensors")
    (tmp_path / "names.txt").write_bytes("\ufeffa, the first\r\nb\r\nc\r\n\r\n".encode())
    stated = STATED | {"labels": tmp_path / "names.txt", "weights": tmp_path / "w.safetensors"}
    model = load_model(f"{library}:resnet18", **stated)
    assert model.labels == ("a, the first", "b", "c")
    assert np.allclose(
        model.answers(IMAGES).logits, module(torch.tensor(INPUTS).permute(0, 3, 1, 2)).detach(), atol=1e-4
    )
    with pytest.raises(OnepixError, match=r"does not fit .* with 4 labels"):
        load_model(f"{library}:resnet18", **stated | {"labels": "a,b,c,d"})


@pytest.mark.parametrize(
    ("shape", "axes"), [(["n", 3, 32, 32], [2, 3]), ([1, 3, "h", "w"], [2, 3]), ([2, 32, 32, 3], [1, 2])]
)
def test_onnx_files_in_either_layout_and_with_a_fixed_batch(shape, axes, tmp_path):
    model = load_model(save_onnx(tmp_path / "m.onnx", shape, axes), **STATED)
    dimmed = IMAGES // np.arange(1, 4, dtype=np.uint8)[:, None, None, None]
    assert np.allclose(
        model.answers(dimmed).logits, (dimmed.max(axis=(1, 2)) / 255 - STATED["mean"]) / STATED["std"], atol=1e-5
    )


def save_onnx_with(file, outputs):
    """The scores are the largest red and the largest green. Each of `outputs` is made from them."""
    node, float32, int64 = helper.make_node, onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
    nodes = [
        node("ReduceMax", ["x"], ["features"], axes=[2, 3], keepdims=0),
        node("Constant", [], ["two"], value_ints=[0, 1]),
        node("Gather", ["features", "two"], ["scores"], axis=1),
        node("Constant", [], ["signs"], value_floats=[-1.0, 1.0]),
        node("MatMul", ["scores", "signs"], ["logit"]),
        node("ReduceMax", ["scores"], ["best"], axes=[1], keepdims=0),
        node("ArgMax", ["scores"], ["label"], axis=1, keepdims=0),
        node("Cast", ["label"], ["float_label"], to=float32),
    ]
    x = helper.make_tensor_value_info("x", float32, ["n", 3, 32, 32])
    given = [helper.make_tensor_value_info(name, int64 if name == "label" else float32, None) for name in outputs]
    graph = helper.make_graph(nodes, "m", [x], given)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), file)
    return file


TWO_CLASSES = {"labels": "red,green", "input_size": 32, "mean": (0, 0, 0), "std": (1, 1, 1)}
RED_THEN_GREEN = np.broadcast_to(np.uint8([[255, 51, 0], [0, 102, 0]])[:, None, None], (2, 32, 32, 3))


@pytest.mark.parametrize("outputs", ["label scores", "float_label scores", "features scores label", "label logit"])
def test_onnx_scores_are_found_among_other_outputs(outputs, tmp_path):
    model = load_model(save_onnx_with(tmp_path / "m.onnx", outputs.split()), **TWO_CLASSES)
    for each in (model, cloudpickle.loads(cloudpickle.dumps(model))):
        assert np.allclose(np.diff(each.answers(RED_THEN_GREEN).logits).ravel(), [-0.8, 0.4])


@pytest.mark.parametrize(
    ("outputs", "message"),
    [("label", "no tensor of scores"), ("float_label logit", "not clear"), ("label best", "not clear")],
)
def test_an_onnx_label_is_never_read_as_a_score(outputs, message, tmp_path):
    with pytest.raises(OnepixError, match=message):
        load_model(save_onnx_with(tmp_path / "m.onnx", outputs.split()), **TWO_CLASSES).predict(RED_THEN_GREEN)


@pytest.mark.parametrize(
    ("name", "stated", "message"),
    [
        ("m.onnx", {"labels": "a,b,c", "input_size": 32}, "needs --mean, --std"),
        ("m.onnx", STATED | {"input_size": 16}, "does not run on 16×16"),
        ("m.onnx", STATED | {"labels": "a,b"}, "2 labels"),
        ("f.py:make", {}, "needs --labels, --input-size, --mean, --std"),
        ("f.py:other", STATED, "no function called other"),
        ("missing.py:make", STATED, "FileNotFoundError"),
        ("timm:resnet18", STATED | {"weights": "w.pt"}, "no file"),
        ("w.pth", {}, "Give it as --weights"),
        ("torchvision:resnet18", STATED, "needs --weights"),
        ("cifar-cnn", {"mean": (0, 0, 0)}, "takes no --mean"),
    ],
)
def test_nothing_is_guessed(name, stated, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_onnx("m.onnx", ["n", 3, 32, 32], [2, 3])
    Path("f.py").write_text(FACTORY)
    with pytest.raises(OnepixError, match=message):
        load_model(name, **stated)


def test_a_factory_and_its_onnx_twin_get_the_same_audit(onepix, tmp_path):
    save_onnx("m.onnx", ["n", 3, 32, 32], [2, 3])
    Path("f.py").write_text(FACTORY)
    write_images(tmp_path / "data", {"a/1.png": IMAGES[0] // np.array([2, 4, 4], np.uint8)})
    stated = "--labels a,b,c --input-size 32x32 --mean 0,0,0 --std 1,1,1"
    code, out = onepix(
        f"audit data --model f.py:make --model m.onnx {stated} --out out --pixels 1 --upload-sample 0 --json"
    )
    assert (code, [json.loads(line)["rate"] for line in out.splitlines()]) == (0, [1, 1])
    first, second = read_table(tmp_path / "out/attacks.csv")
    assert (first["model"], second["model"], first["edits"]) == ("f.py:make", "m.onnx", second["edits"])


def save_onnx_of(file, kind, shape):
    """A model whose scores are the first three values of its input."""
    node = helper.make_node
    nodes = [
        node("Cast", ["x"], ["floats"], to=onnx.TensorProto.FLOAT),
        node("Flatten", ["floats"], ["flat"]),
        node("Constant", [], ["three"], value_ints=[0, 1, 2]),
        node("Gather", ["flat", "three"], ["y"], axis=1),
        node("Neg", ["y"], ["minus"]),
        node("ArgMax", ["y"], ["label"], axis=1, keepdims=0),
    ]
    kinds = {"y": onnx.TensorProto.FLOAT, "minus": onnx.TensorProto.FLOAT, "label": onnx.TensorProto.INT64}
    outputs = [helper.make_tensor_value_info(*each, None) for each in kinds.items()]
    graph = helper.make_graph(nodes, "m", [helper.make_tensor_value_info("x", kind, shape)], outputs)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), file)
    return file


FIRST_PIXELS = IMAGES[:, 0, 0].astype(int)
BYTES, SIGNED = onnx.TensorProto.UINT8, onnx.TensorProto.INT8


@pytest.mark.parametrize(
    ("kind", "stated", "expected"),
    [
        (BYTES, {}, FIRST_PIXELS),
        (BYTES, {"mean": (0, 0, 0), "std": (1, 1, 1), "bgr": True}, FIRST_PIXELS[:, ::-1]),
        (BYTES, {"scores_key": "minus"}, -FIRST_PIXELS),
        (SIGNED, {"input_range": 255, "mean": 128}, FIRST_PIXELS - 128),
    ],
)
def test_an_onnx_file_of_8_bits_gets_whole_numbers_at_its_own_size(kind, stated, expected, tmp_path):
    model = load_model(save_onnx_of(tmp_path / "m.onnx", kind, ["n", 32, 32, 3]), labels="a,b,c", **stated)
    assert np.array_equal(model.answers(IMAGES).logits, expected)


def test_an_onnx_file_of_bytes_is_never_given_normalised_pixels(tmp_path):
    with pytest.raises(OnepixError, match="leave out --mean and --std"):
        load_model(save_onnx_of(tmp_path / "m.onnx", BYTES, ["n", 32, 32, 3]), **STATED)


def test_an_onnx_file_can_give_only_its_label(tmp_path):
    model = load_model(save_onnx_of(tmp_path / "m.onnx", BYTES, [2, 32, 32, 3]), labels="a,b,c", outputs="label")
    assert (model.gives, model.classify(IMAGES).classes.tolist()) == ("label", FIRST_PIXELS.argmax(axis=1).tolist())


def test_attack_makes_grey_edits_on_a_grey_onnx_file(onepix):
    save_onnx_of("m.onnx", BYTES, ["n", 4, 4])
    code, out = onepix("attack in.png --model m.onnx --labels a,b,c --json")
    ((_, _, *colour),) = json.loads(out)["edits"]
    assert (code, json.loads(out)["success"], len(set(colour))) == (0, True, 1)
