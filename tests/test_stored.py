"""Files and links that a release wrote still open whole. Those in stored/ are never made again."""

import json
from pathlib import Path
from urllib.parse import parse_qs

import pytest

from onepix_core import Result
from onepix_core.attacks.links import read_link
from onepix_core.attacks.settings import Settings
from onepix_core.colour.annotations import Annotations
from onepix_core.colour.card import ColourCard
from onepix_core.models.card import Card
from onepix_core.studies.journal import Journal
from onepix_core.studies.lab.results import Lab

V1 = Path(__file__).parent / "stored" / "v1"
V1_LINK = (
    "v=1&model=cifar-cnn&image=00010&optimizer=de&pixels=1&size=1&budget=12&seed=0&target=6&set.population=6"
    "&set.strategy=best1bin&set.mutation=0.75&set.dither=0.25&set.crossover=0.7&hide=model"
)
READERS = {
    "run.json": lambda file: [Result.from_json(file.read_bytes())],
    "lab.json": lambda file: [Lab.from_json(file.read_bytes())],
    "card.json": lambda file: [Card.read(file.parent)],
    "colour.json": lambda file: [ColourCard.read(file.parent)],
    "cars.json": lambda file: [Annotations.read(file)],
    "study.jsonl": lambda file: [(study := Journal(file).read()).header, *study.rows],
}


@pytest.mark.parametrize("name", READERS)
def test_nothing_of_a_version_1_file_is_lost(name):
    text = (V1 / name).read_text(encoding="utf-8")
    stored = map(json.loads, text.splitlines() if name.endswith("jsonl") else [text])
    for before, record in zip(stored, READERS[name](V1 / name), strict=True):
        after = json.loads(record.model_dump_json(exclude_unset=True))
        if name == "run.json":  # a PNG's bytes depend on the library that wrote it
            del before["original"], after["original"]
        assert after.pop("version", 1) >= before.pop("version", 1)
        assert holds(after, before)


def holds(new, old):
    """A later version may add to a record. Of hotspot's settings, it tells those left open from those set."""
    if isinstance(old, dict) and "fit" in old:
        return holds(new, {"name": old["name"], "resize": old["fit"], "defence": old["defence"] or None})
    if isinstance(old, dict):
        kept = {
            key: value
            for key, value in old.items()
            if (key, value) not in (("reach", 255), ("run", 1), ("alarm", None))
        }
        return all(holds(new[key], value) for key, value in kept.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_a_version_1_link_gives_the_settings_of_its_run():
    link = read_link(parse_qs(V1_LINK), dict.fromkeys(("pixels", "size", "budget", "seed"), (0, 99)), ["model"])
    run = Result.from_json((V1 / "run.json").read_bytes())
    assert Settings(optimizer=link.optimizer, **link.numbers) == run.settings
    assert (link.model, link.target, link.hide, link.problems) == (run.model, str(run.goal.target), ["model"], [])
