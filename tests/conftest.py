import gc
import shutil
import sys

import pytest
from hypothesis import settings

from onepix_core import load_image, load_model
from onepix_core.attacks.examples import examples
from onepix_core.cli.main import main
from onepix_core.images.gallery import find_sample

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # as the commands do, for quicker imports


def pytest_collection_finish():
    gc.freeze()  # or each full collection looks through all of PyTorch


@pytest.fixture(scope="session")
def cifar_cnn():
    return load_model("cifar-cnn")


@pytest.fixture(scope="session")
def opening_file():
    return find_sample(examples()["cifar-cnn"].sample).path


@pytest.fixture
def opening_image(opening_file):
    return load_image(opening_file)


@pytest.fixture
def onepix(monkeypatch, capsys, tmp_path, opening_file):
    monkeypatch.chdir(tmp_path)
    shutil.copy(opening_file, "in.png")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["onepix", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().out

    return run
