"""Every page on a phone, by keyboard, without sight and without motion."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.harness import open_attack, pick, press, settle

PHONE = {"width": 390, "height": 700}
CHARTS = {"": 1, "Attack": 1, "Inspect": 0, "Race": 3, "Architectures": 2, "Defences": 5, "Car_colour": 6}


@pytest.mark.parametrize("name", CHARTS)
def test_a_page_fits_a_phone_and_says_in_words_what_it_draws(page, server, name):
    page.emulate_media(reduced_motion="reduce")
    page.set_viewport_size(PHONE)
    page.goto(f"{server.url}/{name}")
    expect(page.locator("canvas, .js-plotly-plot").first).to_be_visible()
    expect(page.locator(".curve, .js-plotly-plot")).to_have_count(CHARTS[name])
    expect(page.get_by_label(re.compile(r"^A chart.*\d"))).to_have_count(CHARTS[name])
    for canvas in page.locator("canvas").all():
        expect(canvas).to_have_accessible_name(re.compile(r"\w"))
    expect(page.locator("img:not([alt])")).to_have_count(0)
    expect(page.get_by_role("heading", level=1)).to_have_count(1)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") == PHONE["width"]
    for choice in page.locator("button[role=radio]").all():
        assert choice.evaluate("button => button.getBoundingClientRect().right") <= PHONE["width"]


def test_on_a_phone_the_search_comes_into_view(page, server):
    page.set_viewport_size(PHONE)
    open_attack(page, server)
    expect(page.locator(".picture")).not_to_be_in_viewport()
    press(page, "Run attack")
    expect(page.locator(".picture")).to_be_in_viewport(ratio=1)


def test_keys_alone_choose_an_image_and_run_an_attack(page, server):
    def tab_to(element):
        for _ in range(40):
            page.keyboard.press("Tab")
            if element.evaluate("element => element.matches(':focus')"):
                return
        pytest.fail("Tab never gets there.")

    page.emulate_media(reduced_motion="reduce")
    open_attack(page, server)
    tab_to(page.locator("input[name=image]:checked"))
    page.keyboard.press("ArrowRight")
    expect(page.locator(".headline")).to_contain_text("The model says truck")
    settle(page)
    tab_to(page.get_by_role("button", name="Run attack"))
    page.keyboard.press("Enter")
    expect(page.locator("[data-verdict]")).to_contain_text("truck")
    expect(page.locator(".picture")).to_have_accessible_name(re.compile(r"1 edit, at \d+, \d+"))


def test_with_reduced_motion_nothing_plays_until_it_is_asked_to(page, server):
    page.emulate_media(reduced_motion="reduce")
    page.goto(server.url)
    assert page.locator(".play", has_text=re.compile(".")).inner_text() == "Replay"
    press(page, "Replay")
    expect(page.locator(".play")).to_have_text("Pause")
    page.get_by_role("link", name="Inspect").click()
    pick(page, "Ripple")
    assert page.locator(".layer", has_text="Layer").inner_text().startswith("Layer 10 of 10")
