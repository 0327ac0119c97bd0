"""The package as users get it, away from the checkout. Its dependencies are the test environment's."""

import json
import os
import shutil
import subprocess
import sys

from playwright.sync_api import expect

from onepix_core.paths import APP_ROOT
from tests.browser.harness import open_attack, run_to_verdict, serve

SHIPPED = ("onepix_core", "pages", "assets", ".streamlit", "streamlit_app.py", "pyproject.toml", "README.md")
PIP_OPTIONS = ("--no-deps", "--no-build-isolation", "--disable-pip-version-check")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments, *PIP_OPTIONS], check=True, capture_output=True)


def as_wheel(tmp_path):
    pip("wheel", APP_ROOT, "--wheel-dir", tmp_path)
    return next(tmp_path.glob("*.whl"))


def as_git_url(tmp_path):
    git = ["git", "--git-dir", tmp_path / "repo/.git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", "init", "-q", tmp_path / "repo"], check=True)
    for step in (["add", *SHIPPED], ["commit", "-qm", "Copy"]):
        subprocess.run([*git, "--work-tree", APP_ROOT, *step], cwd=APP_ROOT, check=True)
    return f"git+{(tmp_path / 'repo').as_uri()}"


def install(package, site):
    """Returns the files of the installed package."""
    pip("install", package, "--target", site, "--no-compile")
    return {file.relative_to(site): file.read_bytes() for file in site.glob("onepix_core/**/*") if file.is_file()}


def test_a_wheel_and_a_git_url_install_the_same_copy_which_runs_the_app_an_attack_and_an_audit(
    tmp_path, page, opening_file
):
    site, work = tmp_path / "site", tmp_path / "work"
    from_wheel, from_git = install(as_wheel(tmp_path), site), install(as_git_url(tmp_path), tmp_path / "from-git")
    assert [name for name in from_wheel | from_git if from_wheel.get(name) != from_git.get(name)] == []
    work.mkdir()
    shutil.copy(opening_file, work / "in.png")
    env, onepix = {"PYTHONPATH": str(site)}, str(site / "bin" / "onepix")

    def output(*command):
        return subprocess.check_output(command, cwd=work, env=os.environ | env, text=True)

    assert output(sys.executable, "-c", "from onepix_core.paths import ASSETS; print(ASSETS)").startswith(str(site))
    assert json.loads(output(onepix, "attack", "in.png", "--pixels", "3", "--json"))["success"]
    output(onepix, "audit", ".", "--out", tmp_path / "audit", "--pixels=1", "--budget=20", "--upload-sample=0")
    assert (tmp_path / "audit/report.html").is_file()
    with serve((onepix, "app", "--no-browser", "--port"), cwd=work, env=env) as server:
        page.goto(server.url)
        expect(page.locator(".picture")).to_be_visible()
        open_attack(page, server)
        expect(run_to_verdict(page)).to_have_attribute("data-verdict", "fooled")
    assert [path.name for path in work.iterdir()] == ["in.png"]
