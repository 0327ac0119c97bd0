"""Start the real app and drive it in Chromium. The benchmarks and the README's recording use this too."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import expect, sync_playwright
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


def find_chromium(*preferred):
    names = (*preferred, "chromium", "chromium-browser", "google-chrome", "chromium-headless-shell")
    return os.environ.get("ONEPIX_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


FLAGS = [
    "--host-resolver-rules=MAP class.test 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]
SCREEN = {"width": 1366, "height": 768}
ONEPIX = (sys.executable, "-m", "onepix_core.cli", "app", "--no-browser", "--port")
ENDLESS = "Attack?model=cifar-cnn-hardened&image=00010&optimizer=sparse-rs&budget=100000"
PATIENCE_MS = 60_000
REPLAYING = """() => [...document.querySelectorAll("div")].some(
    (host) => host.shadowRoot?.querySelector(".note")?.textContent.includes("Slowed down"),
)"""
expect.set_options(timeout=PATIENCE_MS)
_awaiting_a_run = set()
"""The pages that have asked for a run of the script, and have not yet heard of its end."""


@dataclass
class Server:
    url: str
    process: subprocess.Popen


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve(command=ONEPIX, cwd=None, env=None):
    """`command` is followed by a port number."""
    port = free_port()
    process = subprocess.Popen([*command, str(port)], cwd=cwd, env=os.environ | (env or {}), stdout=subprocess.DEVNULL)
    try:
        for _ in range(6000):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0 or process.poll() is not None:
                    break
            time.sleep(0.01)
        yield Server(f"http://127.0.0.1:{port}", process)
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium(executable=None, flags=()):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable or find_chromium(), args=[*FLAGS, *flags])


def follow_runs(page):
    """Let `settle` know of a run that a busy server has not yet begun, which the page itself does not show."""

    def sent(data):
        message = BackMsg.FromString(data)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            _awaiting_a_run.add(page)

    def received(data):
        message = ForwardMsg.FromString(data)
        if message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            _awaiting_a_run.discard(page)

    def follow(connection):
        _awaiting_a_run.discard(page)
        connection.on("framesent", sent)
        connection.on("framereceived", received)

    page.on("websocket", follow)


def settle(window):
    """Wait until the script has run to its end, in a page or a frame."""
    window.wait_for_timeout(250)  # a slider waits 200 ms before it asks for a run
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while getattr(window, "page", window) in _awaiting_a_run:
        assert time.monotonic() < deadline, "The script never ended."
        window.wait_for_timeout(30)
    expect(window.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def open_attack(page, server):
    page.goto(f"{server.url}/Attack")
    expect(page.locator(".headline")).to_contain_text("The model says")
    settle(page)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=re.compile(f"^{label}"))
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    settle(page)


def enter(page, **numbers):
    for label, value in numbers.items():
        box = page.get_by_role("spinbutton", name=label)
        box.fill(str(value))
        box.press("Enter")
        settle(page)


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def run_to_verdict(page):
    """Run, skip the slowed-down replay, and return the verdict's element."""
    press(page, "Run attack")
    page.wait_for_function(REPLAYING, polling=50)  # expect() looks only once a second, and misses a short replay
    page.locator(".scrub").press("End")
    settle(page)
    return page.locator("[data-verdict]")


def pick(page, name):
    """One option of a segmented control."""
    page.get_by_role("radio", name=name, exact=True).click()
    settle(page)


def point_at(grid, x, y, side=32):
    """The position of a pixel's centre in an enlarged image, for click() and hover()."""
    zoom = grid.bounding_box()["width"] / side
    return {"position": {"x": (x + 0.5) * zoom, "y": (y + 0.5) * zoom}}


def download(page, name):
    with page.expect_download() as caught:
        press(page, name)
    return caught.value.path().read_bytes()


def upload(page, name, data):
    page.locator("input[type=file]").last.set_input_files({"name": name, "mimeType": "image/png", "buffer": data})
    settle(page)


def connection_dropper(page):
    """A function that takes the page offline for some milliseconds, and waits until it is back."""
    sockets, online = [], [True]

    def connect(route):
        sockets.append((route, route.connect_to_server())) if online[0] else route.close()

    def drop(milliseconds):
        online[0], before = False, len(sockets)
        for end in sockets[-1]:
            end.close()
        page.wait_for_timeout(milliseconds)
        online[0] = True
        while len(sockets) == before:
            page.wait_for_timeout(100)
        settle(page)

    page.route_web_socket(re.compile("stream"), connect)
    return drop
