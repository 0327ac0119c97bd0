"""The banner of the player and of a race."""

import pytest
from playwright.sync_api import expect

from onepix_core.attacks.examples import opening_run
from tests.browser.component import mounted, payload


@pytest.mark.parametrize("name", ["player", "race"])
def test_an_old_result_is_marked_and_nothing_moves(page, name):
    show, data = mounted(page, name), payload(opening_run()) | {"about": "<b>Small CNN</b>, a deer, 1 pixel"}
    show(data)
    expect(page.locator(".banner .about")).to_have_text(data["about"])
    expect(page.locator(".banner[data-stale]")).to_have_count(0)
    picture = page.locator(".picture").first
    place = picture.bounding_box()
    below_the_sentence = place | {"y": place["y"] + 200, "height": 50}
    bright = page.screenshot(clip=below_the_sentence)

    show(data | {"stale": "The settings have changed since this result. " * 6})
    expect(page.locator(".banner[data-stale]").get_by_text("have changed")).to_be_visible()
    assert picture.bounding_box() == place
    assert page.screenshot(clip=below_the_sentence) != bright

    show(data | {"stale": ""})
    expect(page.locator(".banner[data-stale]")).to_have_count(0)
    assert page.screenshot(clip=below_the_sentence) == bright


def test_a_missed_target_looks_fooled_and_a_rejection_looks_held(page):
    show, data = mounted(page, "player"), payload(opening_run())

    def colour(outcome):
        show(data | {"verdict": data["verdict"] | {"outcome": outcome}})
        expect(page.locator(".headline")).to_have_attribute("data-verdict", outcome)
        return page.locator(".banner").evaluate("banner => getComputedStyle(banner).borderLeftColor")

    assert colour("missed-target") == colour("fooled") != colour("held") == colour("rejected")
