"""Files are written whole or not at all, and stored JSON is read within limits."""

import json
import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

from onepix_core import OnepixError, Result, files
from onepix_core.colour.annotations import Annotations
from onepix_core.files import write_whole
from onepix_core.models.card import Card
from onepix_core.studies.journal import Journal
from onepix_core.studies.lab.results import Lab
from tests.toys import coloured_folders

V1 = Path(__file__).parent / "stored" / "v1"


@contextmanager
def disk_full_after(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        # Python would keep the cut-off bytecode of a module first imported here, and every later import would fail.
        with patch("sys.dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "line",
    [
        "attack in.png --budget 5 --save-run out/keep.json",
        "attack in.png --budget 5 --out out/keep.png",
        "map in.png --time-limit 0.01 --data out/keep.json",
        "map in.png --time-limit 0.01 --out out/keep.svg",
        "explain in.png --budget 5 --out out/keep.pdf",
        "colour label cars --out out/cars.json --sheet out/keep.png",
    ],
)
def test_a_full_disk_keeps_the_old_file_and_names_it(line, onepix, tmp_path):
    coloured_folders(tmp_path / "cars", 2)
    kept = tmp_path / line.split()[-1]
    kept.parent.mkdir()
    kept.write_bytes(b"old" * 1000)
    with disk_full_after(500):
        message, _ = onepix(line)
    assert f"'{line.split()[-1]}' could not be written" in message
    assert (list(kept.parent.iterdir()), kept.read_bytes()) == ([kept], b"old" * 1000)


def test_a_row_that_does_not_fit_on_the_disk_leaves_the_journal_as_it_was(tmp_path):
    journal, before = Journal(tmp_path / "study.jsonl"), (V1 / "study.jsonl").read_bytes()
    journal.path.write_bytes(before)
    with pytest.raises(OnepixError, match=r"study\.jsonl' could not be written"), disk_full_after(len(before) + 20):
        journal.add(journal.read().rows[0])
    assert journal.path.read_bytes() == before


def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    real, link = tmp_path / ("x" * 250), tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_whole(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (tmp_path / "a").touch(0o444)
    monkeypatch.setattr(os, "access", lambda path, _: path.stat().st_mode & 0o200)  # root may write anything
    with pytest.raises(OnepixError, match="Permission denied"):
        write_whole(tmp_path / "a", b"new")


def test_writers_at_once_leave_one_whole_file(tmp_path):
    contents = [bytes([number]) * (200_000 + number) for number in range(24)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda content: write_whole(tmp_path / "a", content), contents))
    assert [file.read_bytes() in contents for file in tmp_path.iterdir()] == [True]


READERS = {
    "run.json": lambda file: Result.from_json(file.read_bytes()),
    "cars.json": Annotations.read,
    "card.json": lambda file: Card.read(file.parent),
    "lab.json": lambda file: Lab.from_json(file.read_bytes()),
    "study.jsonl": lambda file: Journal(file).read(),
}


def changed(name, folder, change):
    text = (V1 / name).read_text(encoding="utf-8")
    stored = json.loads(text.partition("\n")[0] if name.endswith("jsonl") else text)
    (folder / name).write_text(json.dumps(stored | change(stored), separators=(",", ":")) + "\n")
    return folder / name


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("run.json", lambda _: {"edits": [[]] * 2_000_000}),
        ("run.json", lambda _: {"edits": [[]] * 50_000}),
        ("run.json", lambda _: {"edits": [[0] * 200_000]}),
        ("run.json", lambda run: {"frames": [run["frames"][0] | {"bars": [[]] * 50_000}]}),
        ("cars.json", lambda _: {"cars": [{}] * 1_000_000}),
        ("cars.json", lambda _: {"cars": [{}] * 50_000}),
        ("cars.json", lambda _: dict.fromkeys(map(str, range(50_000)))),
        ("card.json", lambda _: {"labels": [0] * 200_000}),
        ("lab.json", lambda lab: {"entries": [lab["entries"][0] | {"outcomes": [{}] * 50_000}]}),
        ("study.jsonl", lambda _: {"clean": [{}] * 50_000}),
        ("study.jsonl", lambda study: {"plan": study["plan"] | {"edits": [[]] * 50_000}}),
    ],
)
def test_a_flood_of_mistakes_is_refused_at_the_first_in_little_memory(name, change, tmp_path):
    file = changed(name, tmp_path, change)
    tracemalloc.start()
    try:
        with pytest.raises(OnepixError, match="damaged") as refusal:
            READERS[name](file)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    error = refusal.value
    while error := error.__context__:  # pydantic keeps its errors where tracemalloc cannot see them
        assert not hasattr(error, "error_count") or error.error_count() < 20


@pytest.mark.parametrize("name", READERS)
def test_every_format_has_a_size_limit_and_knows_a_newer_version(name, tmp_path):
    with pytest.raises(OnepixError, match="saved by a newer onepix; upgrade"):
        READERS[name](changed(name, tmp_path, lambda _: {"version": 99}))
    os.truncate(tmp_path / name, 2**32 if name.endswith("jsonl") else 51 * 2**20)
    with pytest.raises(OnepixError, match=r"larger than [\d,]+ MB"):
        READERS[name](tmp_path / name)


def test_the_largest_run_opens(tmp_path):
    edits = [[31, 31, 255, 255, 255]] * 1000
    file = changed(
        "run.json", tmp_path, lambda run: {"frames": [run["frames"][0] | {"edits": edits, "dots": edits[:100]}] * 160}
    )
    assert [frame.edits.shape for frame in READERS["run.json"](file).frames] == [(1000, 5)] * 160


def test_real_records_bring_their_own_room_and_marks_in_text_take_none(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "ROOM", 10_000)
    skipped = [["a.png", 'No class "[{\\' + ",:" * 500 + "."]] * 500
    file = changed("study.jsonl", tmp_path, lambda study: {"clean": study["clean"][:1] * 500, "skipped": skipped})
    assert len(Journal(file).read().header.clean) == 500
    file = changed("cars.json", tmp_path, lambda cars: {"cars": cars["cars"] * 500})
    assert len(Annotations.read(file).cars) == 1000
