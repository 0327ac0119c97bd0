import re

import numpy as np
from playwright.sync_api import expect

from onepix_core.colour.samples import CAR_BOX, sample_photo
from onepix_core.images.encoding import png_bytes
from tests.browser.harness import enter, pick, run_to_verdict, upload


def open_car_colour(page, server):
    page.goto(f"{server.url}/Car_colour")
    heading = page.get_by_role("heading", name="The camera")
    expect(heading).to_contain_text("The camera says red")
    return heading


def test_a_dragged_box_picks_the_car_outlasts_a_look_at_a_sample_and_is_attacked(page, server):
    heading = open_car_colour(page, server)
    expect(page.locator(".swatches figure")).to_have_count(5)
    expect(page.locator(".weightings img")).to_have_count(9)
    pick(page, "Upload")
    expect(heading).to_have_count(0)
    left, top, right, bottom = CAR_BOX
    cars = np.hstack([sample_photo(name)[top:bottom, left:right] for name in ("Blue", "Green")])
    upload(page, "two.png", png_bytes(cars))
    for start, name in ((0.01, "blue"), (0.5, "green")):
        box = page.locator(".boxer").bounding_box()
        page.mouse.move(box["x"] + start * box["width"], box["y"] + 2)
        page.mouse.down()
        page.mouse.move(box["x"] + (start + 0.49) * box["width"], box["y"] + box["height"] - 2, steps=3)
        page.mouse.up()
        expect(heading).to_contain_text(f"The camera says {name}")
    edges = page.locator(".boxer i").get_attribute("style")
    pick(page, "Red")
    expect(heading).to_contain_text("The camera says red")
    pick(page, "Upload")
    expect(heading).to_contain_text("The camera says green")
    expect(page.locator(".boxer i")).to_have_attribute("style", edges)
    enter(page, Pixels=20, Size=3)
    expect(run_to_verdict(page)).to_contain_text("turned green")
    expect(page.locator(".about")).to_contain_text("two.png")


def test_a_cars_attack_is_named_goes_old_with_the_controls_and_can_be_inspected(page, server):
    open_car_colour(page, server)
    enter(page, Tries=20)
    verdict = run_to_verdict(page).inner_text()
    expect(page.locator(".about")).to_contain_text(re.compile("red car.*3 squares of 3×3.*20 tries"))
    enter(page, Pixels=4)
    expect(page.locator(".banner[data-stale]")).to_have_count(1)
    pick(page, "Blue")
    expect(page.locator(".headline")).to_contain_text("The model says blue")

    page.get_by_role("link", name="Inspect").click()
    expect(page.locator(".st-key-subject")).to_contain_text(f"Your last attack. {verdict}")
    expect(page.locator(".answer")).to_contain_text("The model says red")
    expect(page.get_by_role("spinbutton", name="Brush size")).to_have_value("3")
    pick(page, "Ripple")
    expect(page.locator(".ripple")).to_be_visible()
    pick(page, "Does it carry over?")
    expect(page.locator(".card", has_text="Clean: red")).to_have_count(6)
