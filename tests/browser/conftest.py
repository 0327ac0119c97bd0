import os

import pytest

from tests.browser.harness import CHROMIUM, SCREEN, chromium, free_port, serve


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on PATH; install it or set ONEPIX_CHROMIUM.")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """An app that has no network: its model hub is a closed port, and its cache is empty."""
    folder = tmp_path_factory.mktemp("working-directory")
    env = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(tmp_path_factory.mktemp("hub"))}
    env["ONEPIX_GRACE_SECONDS"] = "4"
    with serve(cwd=folder, env=env) as server:
        yield server
    assert not list(folder.iterdir())


@pytest.fixture
def page(browser):
    """Every test also checks that the page asks no other host for anything, and that nothing crashes."""
    context = browser.new_context(viewport=SCREEN)
    page, requests, errors = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    crashes = 0 if page.is_closed() else page.get_by_test_id("stException").count()
    context.close()
    assert not [url for url in requests if not url.startswith(("http://127.0.0.1:", "blob:", "data:"))]
    assert not errors
    assert not crashes
