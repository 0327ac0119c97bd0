import json

import numpy as np
import pytest
import timm
import torch
import torchvision

from onepix_core import Classifier, OnepixError, attack, load_model
from onepix_core.images.datasets import DataSet
from onepix_core.images.resizing import Resize
from onepix_core.models.variants import VARIANTS
from onepix_core.training.checkpoint import Checkpoint
from onepix_core.training.noise import with_pixels, with_squares
from onepix_core.training.start import start_from
from onepix_core.training.train import Training, train
from tests.toys import COLOURS, coloured_folders, grey, write_images

FIT = Resize((32, 32))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("colours")
    for split in ("train", "test"):
        coloured_folders(root / split, 6)
    return DataSet(str(root))


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


def test_training_learns_and_writes_a_folder_that_loads(data, tmp_path):
    card = train(Training(data, epochs=40), tmp_path)
    assert (card.accuracy, card.train_images, card.labels) == (1, 12, ("blue", "red"))
    assert load_model(tmp_path).predict([np.full((32, 32, 3), COLOURS["red"], np.uint8)]).argmax() == 1
    before = weights(tmp_path)
    assert train(Training(data, epochs=40), tmp_path) == card
    with pytest.raises(OnepixError, match="already holds a model"):
        train(Training(data, epochs=1), tmp_path)
    assert weights(tmp_path) == before


@pytest.mark.parametrize("variant", ["cifar-cnn-hardened", "alexnet-noise"])
def test_a_killed_training_resumes_to_the_same_weights(data, tmp_path, variant):
    def kill(done, total):
        if (done, total) == (3, 4):
            raise KeyboardInterrupt

    training = Training(data, variant, epochs=4, seed=1)
    train(training, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(training, tmp_path / "cut", on_progress=kill)
    with pytest.raises(OnepixError, match="other data or settings"):
        train(Training(data, variant, epochs=4, seed=2), tmp_path / "cut")
    steps = []
    train(training, tmp_path / "cut", on_progress=lambda done, _: steps.append(done))
    assert steps == [3, 4]
    assert weights(tmp_path / "whole") == weights(tmp_path / "cut")


@pytest.mark.parametrize("kept", [0, 20, -100])
def test_a_cut_checkpoint_is_named_and_kept(kept, tmp_path):
    body, checkpoint = torch.nn.Linear(8, 8), Checkpoint(tmp_path / "checkpoint.safetensors", "recipe")
    optimizer = torch.optim.SGD(body.parameters())
    checkpoint.save(body, optimizer, 1)
    checkpoint.path.write_bytes(cut := checkpoint.path.read_bytes()[:kept])
    with pytest.raises(OnepixError, match=r"checkpoint\.safetensors' is damaged; delete it"):
        checkpoint.restore(body, optimizer)
    assert checkpoint.path.read_bytes() == cut


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant_builds_at_every_size_and_differs_from_its_plain_network(name):
    variant = VARIANTS[name]
    with torch.device("meta"):
        for side in (32, 64, 224):
            assert variant.build(7, side).eval()(torch.zeros(2, 3, side, side)).shape == (2, 7)
        same = str(variant.build(7, 32)) == str(VARIANTS[variant.family].build(7, 32))
    assert same == (not variant.options)


@pytest.mark.parametrize("name", ["alexnet", "resnet18"])
def test_at_full_size_a_pretrained_variant_computes_what_its_source_does(name):
    torch.manual_seed(0)
    reference = torchvision.models.alexnet() if name == "alexnet" else timm.create_model(name, zero_init_last=False)
    source = Classifier.from_module(reference, input_size=224, labels=range(1000))
    body, images = VARIANTS[f"{name}-pretrained"].build(1000, 224).eval(), torch.randn(1, 3, 224, 224)
    start_from(body, source, source.labels)
    assert torch.allclose(body(images), reference.eval()(images), atol=1e-5)
    small = VARIANTS[name].build(2, 64)
    start_from(small, source, ("no", "yes"))
    assert torch.equal(small[0].weight, next(reference.parameters())[: len(small[0].weight)])


def test_resnet101_has_the_usual_number_of_weights():
    with torch.device("meta"):
        ours, theirs = VARIANTS["resnet101"].build(1000, 224), torchvision.models.resnet101()
    assert [weight.shape for weight in ours.parameters()] == [weight.shape for weight in theirs.parameters()]


@pytest.mark.parametrize(("noise", "most"), [(with_pixels, 0.15), (with_squares, 8 * 9 / 1024)])
def test_noise_is_sparse_and_leaves_its_input_alone(noise, most):
    images = np.stack([grey(32, 32)] * 200)
    changed = (noise(images, np.random.default_rng(0)) != 100).any(axis=3).mean(axis=(1, 2))
    assert (images == 100).all()
    assert changed.min() < 0.005 < changed.mean() < changed.max() <= most


def test_a_folder_a_class_holds_out_a_tenth_of_each(tmp_path):
    data = DataSet(str(coloured_folders(tmp_path, 20)))
    training, test = data.split("train", FIT), data.split("test", FIT)
    assert (np.bincount(training.classes).tolist(), np.bincount(test.classes).tolist()) == ([18, 18], [2, 2])
    assert not {image.tobytes() for image in training.images} & {image.tobytes() for image in test.images}


ROWS = {1: 1, 2: -1, 3: 1, 4: -1, 170000: 1, 190000: 1, 190001: -1}
LAYOUTS = {
    "official": ("Anno/list_attr_celeba.txt", "Img/img_align_celeba", "202599\r\nBald Heavy_Makeup \r\n", "  "),
    "no count": ("list_attr_celeba.txt", "img_align_celeba", "Bald Heavy_Makeup\n", " "),
    "kaggle": ("list_attr_celeba.csv", "img_align_celeba/img_align_celeba", "image_id,Bald,Heavy_Makeup\n", ","),
    "spreadsheet": ("list_attr_celeba.csv", "img_align_celeba", "\ufeffimage_id;Bald;Heavy_Makeup\r\n", ";"),
}


def write_celeba(folder, layout):
    table, images, heading, gap = LAYOUTS[layout]
    colours = {1: COLOURS["red"], -1: COLOURS["blue"]}
    write_images(
        folder, {f"{images}/{n:06}.jpg": np.full((218, 178, 3), colours[v], np.uint8) for n, v in ROWS.items()}
    )
    rows = "".join(f"{number:06}.jpg{gap}{-value}{gap}{value}\n" for number, value in (ROWS | {5: 1}).items())
    return write_images(folder, {table: (heading + rows).encode()})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_celeba_is_read_in_each_layout_in_part_and_by_the_official_split(tmp_path, layout):
    folder = str(write_celeba(tmp_path, layout))
    training, test = (DataSet(folder).split(split, FIT) for split in ("train", "test"))
    assert training.labels == ("not heavy makeup", "heavy makeup")
    assert (training.classes.tolist(), test.classes.tolist()) == ([1, 0, 1, 0], [1, 0])
    assert DataSet(folder, "bald").split("test", FIT).classes.tolist() == [0, 1]
    with pytest.raises(OnepixError, match="Bald, Heavy_Makeup"):
        DataSet(folder, "Hat")


def test_the_command_trains_a_one_logit_model_of_celeba_that_can_be_attacked(onepix, tmp_path):
    write_celeba(tmp_path / "faces", "kaggle")
    card = json.loads(onepix("train faces --variant alexnet --epochs 12 --out makeup --json")[1])
    assert (card["accuracy"], card["input_size"], card["data"]) == (1, 64, "faces")
    model, red = load_model("makeup"), np.full((64, 64, 3), COLOURS["red"], np.uint8)
    assert model.forward(red[None]).shape == (1, 1)
    assert model.labels[attack(model, red, budget=70).goal.true_class] == "heavy makeup"


def test_missing_data_says_what_to_get_and_where_to_put_it(tmp_path):
    with pytest.raises(OnepixError, match="one folder a class"):
        DataSet(str(tmp_path))
    with pytest.raises(OnepixError, match=r"img_align_celeba\.zip"):
        DataSet(str(tmp_path / "celeba"))
    (write_celeba(tmp_path, "no count") / "list_attr_celeba.txt").unlink()
    with pytest.raises(OnepixError, match="lacks CelebA's list"):
        DataSet(str(tmp_path))
