"""The docs' examples run. Blocks marked `text` need downloads, hours or a user's own files, and are only parsed."""

import re
import shlex
import shutil
from pathlib import Path
from unittest.mock import patch
from urllib.parse import parse_qs

import pytest
import typer

from onepix_core.attacks import defaults
from onepix_core.attacks.links import read_link
from onepix_core.cli.main import commands
from onepix_core.colour.annotations import Annotations
from onepix_core.defences.table import DEFENCES
from onepix_core.explain.methods import METHODS
from onepix_core.models.registry import MODELS
from onepix_core.models.variants import VARIANTS
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.paths import APP_ROOT
from onepix_core.scoring.devices import DEVICES
from onepix_core.ui.parts.controls import CONTROLS

PAGES = [APP_ROOT / "README.md", *sorted((APP_ROOT / "docs").glob("*.md"))]
NAMED = {"variant": VARIANTS, "defence": DEFENCES, "optimizer": OPTIMIZERS, "method": METHODS, "device": DEVICES}


def parse(line):
    """Read a command's options as it would, and check the names among them, but run nothing."""

    def check_names(**options):
        for option, known in NAMED.items():
            given = options.get(option) or []
            assert {given} <= set(known) if isinstance(given, str) else set(given) <= set(known), line

    def disarm(command):
        command.callback = check_names
        for inner in getattr(command, "commands", {}).values():
            disarm(inner)

    disarm(root := typer.main.get_command(commands))
    root.main(shlex.split(line), "onepix", standalone_mode=False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train cifar10 --out a --epochs zero", "valid integer"),
        ("lab variants --out a --seeds 0", "not in the range|greater than"),
        ("train cifar10", "out"),
        ("train cifar10 --out a --variant alexnot", "alexnot"),
    ],
)
def test_a_wrong_example_would_be_noticed(line, message):
    with pytest.raises(Exception, match=message):
        parse(line)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, onepix, monkeypatch):
    monkeypatch.setattr(defaults, "is_small", lambda _: False)  # which gives `guided` its shorter default searches
    Path("photos").mkdir()
    for name in ("cat.jpg", "photos/1.png"):
        shutil.copy("in.png", name)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("onepix "):
            assert onepix(line.removeprefix("onepix "))[0] == 0, line
    for line in re.findall(r"^onepix ([^#\n]*)", "".join(blocks(page, "text")).replace("\\\n", ""), re.MULTILINE):
        parse(line)
    for code in blocks(page, "python"):
        with patch.dict(MODELS), patch.dict(DEFENCES):
            exec(code, {})
    links = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", sorted(OPTIMIZERS.keys() - {"guided"}))
def test_the_listed_defaults_are_the_real_ones(name):
    page = (APP_ROOT / "docs/optimizers.md").read_text(encoding="utf-8")
    line = next(line for line in page.splitlines() if line.startswith(f"| `{name}`"))
    for setting, value in make_optimizer(name).model_dump(exclude={"name"}).items():
        assert f"`{setting}`" + ("" if value is None else f" {str(value).removesuffix('.0')}") in line


def test_the_annotation_example_and_the_lessons_links_can_be_read():
    (cars,) = blocks(APP_ROOT / "docs/car-colour.md", "json")
    assert Annotations.model_validate_json(cars).cars[0].name == "red"
    queries = re.findall(r"`/Attack\?(.*?)`", (APP_ROOT / "docs/teaching.md").read_text(encoding="utf-8"))
    assert [read_link(parse_qs(query), {"seed": (0, 99)}, CONTROLS).problems for query in queries] == [[], []]
