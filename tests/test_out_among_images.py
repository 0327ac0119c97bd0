"""An --out among the images neither hides them nor adds to them."""

import pytest

from onepix_core import OnepixError, audit
from onepix_core.colour.annotations import Annotations
from onepix_core.images.collection import find_images
from onepix_core.images.datasets import class_folders
from onepix_core.studies.lab.folder import LabFolder
from tests.toys import constant, grey, toy, write_images

MINE = ["cat/a.png", "cat/b.png", "dog/c.png"]


def audited(folder, out, **options):
    done = audit(toy(constant), folder, out=out, budget=4, workers=1, **options)
    return [clean.image for clean in done.study.header.clean]


def assert_only_mine(folder):
    assert [subject.name for subject in find_images(folder).subjects] == MINE  # as --clean reads them
    assert class_folders(folder)[1] == ("cat", "dog")
    assert sorted(car.image for car in Annotations.of_folder(folder).cars) == MINE


@pytest.mark.parametrize("out", ["cat", "res", "cat/res", "train"])
def test_after_an_audit_every_command_sees_just_the_users_images(out, tmp_path):
    folder = write_images(tmp_path / "in", dict.fromkeys(MINE, grey()))
    assert audited(folder, folder / out) == audited(folder, folder / out) == MINE
    assert audited(folder, tmp_path / "o", upload_sample=0) == MINE
    (folder / "latest").symlink_to(folder / out / "attacked")
    assert_only_mine(folder)
    (folder / out / "study.jsonl").unlink()
    assert_only_mine(folder)
    assert len(find_images(folder / out / "attacked").subjects) == 2  # asked for by name


def test_a_users_own_folder_called_attacked_is_read(tmp_path):
    names = ["attacked/123e4567-e89b-12d3-a456-426614174000.png", "images/00001.png"]
    assert [each.name for each in find_images(write_images(tmp_path, dict.fromkeys(names, b""))).subjects] == names


def test_a_labs_copies_are_not_data_and_it_takes_no_folder_of_the_users(tmp_path):
    assert_only_mine(write_images(tmp_path, dict.fromkeys([*MINE, "cat/lab.json", "cat/images/00007.png"], b"")))
    with pytest.raises(OnepixError, match="not from this lab"):
        LabFolder(write_images(tmp_path / "mine", {"images/00000.png": b""}), None, None, 1, "cpu", print)
