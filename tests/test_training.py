import numpy as np
import pytest
from PIL import Image

from onepix_core import OnepixError, load_model
from onepix_core.training.train import train

COLOURS = {"blue": (30, 30, 200), "red": (200, 30, 30)}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("colours"), np.random.default_rng(0)
    for split in ("train", "test"):
        for label, colour in COLOURS.items():
            (root / split / label).mkdir(parents=True)
            (root / split / label / "Thumbs.db").write_text("stray")
            for index in range(6):
                image = (rng.integers(-30, 30, (40, 48, 3)) + colour).astype(np.uint8)
                Image.fromarray(image).save(root / split / label / f"{index}.PNG")
    return str(root)


def test_training_learns_and_writes_a_folder_that_loads(data, tmp_path):
    card = train(data, tmp_path, epochs=40, seed=0)
    assert (card.accuracy, card.train_images, card.labels) == (1, 12, ("blue", "red"))
    assert load_model(tmp_path).predict([np.full((32, 32, 3), COLOURS["red"], np.uint8)]).argmax() == 1
    with pytest.raises(OnepixError, match="already holds a model"):
        train(data, tmp_path, epochs=1, seed=0)


def test_a_killed_training_resumes_to_the_same_weights(data, tmp_path):
    def kill(done, _):
        if done == 3:
            raise KeyboardInterrupt

    train(data, tmp_path / "whole", epochs=4, seed=1)
    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path / "cut", epochs=4, seed=1, on_progress=kill)
    with pytest.raises(OnepixError, match="other data or settings"):
        train(data, tmp_path / "cut", epochs=4, seed=2)
    steps = []
    train(data, tmp_path / "cut", epochs=4, seed=1, on_progress=lambda done, _: steps.append(done))
    assert steps == [3, 4]
    assert len({(tmp_path / name / "weights.safetensors").read_bytes() for name in ("whole", "cut")}) == 1


def test_missing_data_says_what_is_expected(tmp_path):
    with pytest.raises(OnepixError, match="one folder a class"):
        train(str(tmp_path), tmp_path / "out", epochs=1, seed=0)
