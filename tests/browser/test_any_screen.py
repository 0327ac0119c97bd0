"""In a window of any size and shape, the picture, curve and bars are wide enough and inside it.

The window is an iframe, which is laid out at each size without being painted: far quicker than resizing the browser.
"""

import random

import pytest
from playwright.sync_api import expect

from onepix_core.attacks.examples import opening_run
from tests.browser.component import mounted, payload
from tests.browser.harness import SCREEN, pick, press, settle

KNOWN = [(1024, 768), (1280, 1024), (1024, 1366), (360, 360), (360, 2000), (2560, 360), (2560, 1440)]
PAGE_BREAKS = (641, 700, 901, 1000, 1101)
PART_BREAKS = (572, 590, 720, 864, 900, 1156)
"""Widths of a component at which it changes its layout."""
BARE, BESIDE_CONTROLS = 42, 394
"""What a page keeps of the window's width from its component."""
FAULTS = """(parts, sizes) => {
    const scroller = document.querySelector("[data-testid=stMain]") ?? document.documentElement;
    return sizes.flatMap((size) => {
        [frameElement.width, frameElement.height] = size;
        frameElement.getBoundingClientRect(); // lays the window out now
        const faults = parts.flatMap((part) => {
            const {left, right, width, height} = part.getBoundingClientRect();
            const fits = width > 279.5 && height > 60 && left >= 0 && right <= scroller.clientWidth;
            return fits ? [] : `${size}: ${part.dataset.part} is ${width} by ${height} at ${left}`;
        });
        return scroller.scrollWidth > scroller.clientWidth ? [...faults, `${size}: scrolls sideways`] : faults;
    });
}"""
LOWEST = """(parts) => {
    document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
    return Math.max(...parts.map((part) => part.getBoundingClientRect().bottom));
}"""


@pytest.fixture
def window(page, server):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{server.url}/_stcore/health")  # the app's origin, so that the frame may resize itself
    page.set_content(
        '<iframe width="{width}" height="{height}" style="position: fixed; inset: 0; border: 0">'.format(**SCREEN)
    )
    return page.main_frame.child_frames[0]


def sweep(window, parts, margin):
    """Check the known sizes, both sides of each break, and random sizes; then that all fits one screen."""
    rng = random.Random(0)
    breaks = [*PAGE_BREAKS, *(edge + margin for edge in PART_BREAKS)]
    widths = [edge - below for edge in breaks for below in (0, 1)] + [rng.randint(360, 2560) for _ in range(20)]
    sizes = [*KNOWN, *((width, rng.randint(360, 2000)) for width in widths), tuple(SCREEN.values())]
    found = window.locator("[data-part]")
    expect(found).to_have_count(parts)
    assert found.evaluate_all(FAULTS, [list(size) for size in sizes]) == []
    assert window.locator("[data-part], .banner, .transport").evaluate_all(LOWEST) <= SCREEN["height"]


def present(window):
    window.get_by_text("Present", exact=True).click()
    settle(window)


@pytest.mark.parametrize(
    ("name", "parts", "margin"), [("", 3, BARE), ("Race", 5, BESIDE_CONTROLS), ("Defences", 4, BESIDE_CONTROLS)]
)
def test_a_page_that_opens_on_a_result(window, server, name, parts, margin):
    window.goto(f"{server.url}/{name}")
    expect(window.locator("[data-verdict]")).to_be_visible()
    settle(window)
    sweep(window, parts, margin)
    present(window)
    sweep(window, parts, BARE)


def test_attack_and_its_replay_file(window, server):
    window.goto(f"{server.url}/Attack?image=00010&budget=50")
    expect(window.locator(".saliency img")).to_have_count(3)
    settle(window)
    press(window, "Download")
    with window.page.expect_download() as replay:
        press(window, "Replay as HTML")
    window.page.keyboard.press("Escape")
    sweep(window, 3, BESIDE_CONTROLS)
    present(window)
    sweep(window, 3, BARE)
    window.goto(f"{server.url}/_stcore/health")
    window.set_content(replay.value.path().read_text(encoding="utf-8"))
    sweep(window, 3, 40)


@pytest.mark.parametrize("view", ["Paint", "Weak spots"])
def test_inspect(window, server, view):
    window.goto(f"{server.url}/Inspect")
    pick(window, view)
    expect(window.locator(".bar").first).to_be_visible()
    sweep(window, 2, BARE)
    present(window)
    sweep(window, 2, BARE)


def test_car_colour(window, server):
    window.goto(f"{server.url}/Car_colour")
    expect(window.locator(".js-plotly-plot")).to_have_count(6)
    sweep(window, 1, BESIDE_CONTROLS)
    pick(window, "The attack")
    expect(window.locator(".bar .name").first).to_be_visible()
    sweep(window, 3, BESIDE_CONTROLS)
    present(window)
    sweep(window, 3, BARE)


@pytest.mark.parametrize("lanes", [2, 3, 4])
def test_a_race_of_any_number(window, lanes):
    mounted(window, "race")(payload(opening_run(), lanes))
    sweep(window, lanes + 1, 16)
