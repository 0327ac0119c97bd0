"""The banner of the player and of a race, drawn from a payload with no app behind it."""

import pytest
from playwright.sync_api import expect

from onepix_core.attacks.examples import opening_run
from onepix_core.ui.parts import player
from onepix_core.ui.parts.components import web_sources

MOUNT = """async ({html, css, js}) => {
    const parentElement = document.body.attachShadow({mode: "open"});
    parentElement.innerHTML = `<style>${css}</style>${html}`;
    const component = await import(URL.createObjectURL(new Blob([js], {type: "text/javascript"})));
    window.show = (data) => { component.default({data: [data], parentElement}); };
}"""


def mounted(page, name):
    """A function that sends a payload to the component."""
    page.emulate_media(reduced_motion="reduce")
    page.evaluate(MOUNT, web_sources(name, "playback"))
    return lambda data: page.evaluate("data => show(data)", data)


def payload(result):
    """Enough for the player, and for a race of two."""
    data = player.finished("test", player.Scene.of(result), result)
    frames = [frame | {"answer": "an answer"} for frame in data["frames"]]
    return data | {"lanes": [{"title": title, "colour": "red", "frames": frames} for title in "AB"]}


@pytest.mark.parametrize("name", ["player", "race"])
def test_an_old_result_is_marked_and_nothing_moves(page, name):
    show, data = mounted(page, name), payload(opening_run()) | {"about": "<b>Small CNN</b>, a deer, 1 pixel"}
    show(data)
    expect(page.locator(".banner .about")).to_have_text(data["about"])
    expect(page.locator(".banner[data-stale]")).to_have_count(0)
    picture = page.locator(".picture").first
    place, bright = picture.bounding_box(), picture.screenshot()

    show(data | {"stale": "The settings have changed since this result. " * 6})
    expect(page.locator(".banner[data-stale]").get_by_text("have changed")).to_be_visible()
    assert picture.bounding_box() == place
    assert picture.screenshot() != bright

    show(data | {"stale": ""})
    expect(page.locator(".banner[data-stale]")).to_have_count(0)
    assert picture.screenshot() == bright


def test_a_missed_target_looks_fooled_and_a_rejection_looks_held(page):
    show, data = mounted(page, "player"), payload(opening_run())

    def colour(outcome):
        show(data | {"verdict": data["verdict"] | {"outcome": outcome}})
        expect(page.locator(".headline")).to_have_attribute("data-verdict", outcome)
        return page.locator(".banner").evaluate("banner => getComputedStyle(banner).borderLeftColor")

    assert colour("missed-target") == colour("fooled") != colour("held") == colour("rejected")
