"""Marks that leave the picture in view, the switch for them, and before and after."""

import io
import re
from base64 import b64decode

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from onepix_core.attacks.examples import opening_run
from onepix_core.images.encoding import png_uri
from tests.browser.component import mounted, payload
from tests.browser.harness import enter, open_attack, press, run_to_verdict

GREY = 128


def drawn(canvas):
    """The canvas's own pixels."""
    uri = canvas.evaluate("canvas => canvas.toDataURL()")
    return np.array(Image.open(io.BytesIO(b64decode(uri.split(",")[1]))).convert("RGB"))


def centres(canvas):
    """The colour at the middle of each of its 32×32 pixels."""
    pixels = drawn(canvas)
    places = ((np.arange(32) + 0.5) * len(pixels) / 32).astype(int)
    return pixels[places][:, places]


@pytest.mark.parametrize("name", ["player", "race"])
def test_rings_leave_a_photo_in_view_and_can_be_switched_off(page, name):
    show, data = mounted(page, name), payload(opening_run())
    data["image"] = png_uri(np.full((224, 224, 3), GREY, np.uint8))
    picture, rng = page.locator(".picture").first, np.random.default_rng(0)
    for count, most in ((1, 0.005), (3, 0.01), (60, 0.04), (100, 0.05), (1000, 0.25)):
        edits = [[x, y, GREY, GREY, GREY] for x, y in rng.integers(224, size=(count, 2)).tolist()]
        data["frames"][-1]["edits"] = data["lanes"][0]["frames"][-1]["edits"] = edits
        show(data)
        expect(picture).to_have_accessible_name(re.compile(f"with {count} edit"))
        assert most / 10 < (drawn(picture) != GREY).mean() < most
    page.get_by_label("Marks").uncheck()
    assert (drawn(picture) == GREY).all()
    page.locator(".scrub").fill("2")
    assert len(np.unique(drawn(picture).reshape(-1, 3), axis=0)) <= 2  # no dots, only the best edit so far


def test_before_and_after_are_bare_until_marks_are_asked_for(page):
    run = opening_run()
    mounted(page, "player")(payload(run))
    press(page, "Before and after")
    halves = page.locator(".pair figure").all()
    for half, image, answer in zip(halves, (run.original, run.image), (run.clean, run.attacked), strict=True):
        words, canvas = half.locator("figcaption"), half.locator("canvas")
        expect(words).to_contain_text(f"{answer.label(run.labels)} {answer.confidences.max():.0%}")
        assert words.bounding_box()["y"] < canvas.bounding_box()["y"]
        assert np.array_equal(centres(canvas), image)
    assert halves[0].bounding_box()["y"] == halves[1].bounding_box()["y"]
    expect(page.get_by_text("Edit at")).to_be_hidden()
    before, after = (drawn(half.locator("canvas")) for half in halves)
    assert (before != after).any(axis=2).mean() < 1.3 / 1024
    page.get_by_label("Marks").check()
    assert not np.array_equal(drawn(halves[1].locator("canvas")), after)
    press(page, "Before and after")
    expect(page.locator(".curve")).to_be_visible()


def test_saliency_maps_follow_the_player_and_enlarge(page, server):
    open_attack(page, server)
    run_to_verdict(page)
    first, ring = page.get_by_role("button", name="Gradient: Before"), page.locator(".saliency i").first
    expect(ring).to_be_visible()
    page.locator(".marks").uncheck()
    expect(ring).to_be_hidden()
    page.locator(".marks").check()

    small = first.bounding_box()["width"]
    first.click()
    assert first.bounding_box()["width"] > 3 * small
    page.locator(".saliency").get_by_label("Marks").uncheck()
    expect(ring).to_be_hidden()
    page.keyboard.press("Escape")
    assert first.bounding_box()["width"] == small
    first.press("Enter")
    assert first.bounding_box()["width"] > 3 * small
    page.keyboard.press("Escape")

    enter(page, Pixels=3)
    expect(first).to_have_css("opacity", "0.35")
