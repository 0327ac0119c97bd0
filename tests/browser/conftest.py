import os

import pytest

from tests.browser.harness import PATIENCE_MS, SCREEN, chromium, find_chromium, follow_runs, free_port, serve


@pytest.fixture(scope="session")
def browser():
    if not (executable := find_chromium("chromium-headless-shell")):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not on PATH; install it or set ONEPIX_CHROMIUM.")
    # A test's page is gone before optimising its scripts has paid off.
    with chromium(executable, ["--process-per-site", "--js-flags=--no-opt --no-maglev"]) as browser:
        yield browser


@pytest.fixture(scope="session")
def context(browser):
    """One for all tests, so that they share its cache. Each tab is still a visitor of its own to the app."""
    with browser.new_context(viewport=SCREEN) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("page", follow_runs)
        yield context


@pytest.fixture(scope="session")
def server(context, tmp_path_factory):
    """An app that has no network: its model hub is a closed port, and its cache is empty."""
    folder = tmp_path_factory.mktemp("working-directory")
    env = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(tmp_path_factory.mktemp("hub"))}
    env["ONEPIX_GRACE_SECONDS"] = "1"  # what one test leaves running ends before it slows the next
    with serve(cwd=folder, env=env) as server:
        # Tabs share one process, which this tab keeps alive with Streamlit's scripts compiled. That halves a load.
        context.new_page().goto(f"{server.url}/_stcore/health")
        yield server
    assert not list(folder.iterdir())


@pytest.fixture
def page(context):
    """Every test also checks that the page asks no other host for anything, and that nothing crashes."""
    lasting_tabs = context.pages
    page, requests, errors = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    crashes = 0 if page.is_closed() else page.get_by_test_id("stException").count()
    for tab in set(context.pages) - set(lasting_tabs):
        tab.close()
    context.set_offline(False)
    assert not [url for url in requests if not url.startswith(("http://127.0.0.1:", "blob:", "data:"))]
    assert not errors
    assert not crashes
