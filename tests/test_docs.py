"""The docs' examples run. Blocks marked `text` need downloads or a user's own files."""

import re
import shutil
from pathlib import Path

import pytest

from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.paths import APP_ROOT

PAGES = [APP_ROOT / "README.md", *sorted((APP_ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, onepix):
    Path("photos").mkdir()
    for name in ("cat.jpg", "photos/1.png"):
        shutil.copy("in.png", name)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("onepix "):
            assert onepix(line.removeprefix("onepix "))[0] == 0, line
    for code in blocks(page, "python"):
        exec(code, {})
    links = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", sorted(OPTIMIZERS.keys() - {"guided"}))
def test_the_listed_defaults_are_the_real_ones(name):
    page = (APP_ROOT / "docs/optimizers.md").read_text(encoding="utf-8")
    line = next(line for line in page.splitlines() if line.startswith(f"| `{name}`"))
    for setting, value in make_optimizer(name).model_dump(exclude={"name"}).items():
        assert f"`{setting}` {str(value).removesuffix('.0')}" in line
