import numpy as np
from playwright.sync_api import expect

from onepix_core.colour.samples import CAR_BOX, sample_photo
from onepix_core.images.encoding import png_bytes
from tests.browser.harness import enter, pick, run_to_verdict, upload


def test_a_dragged_box_picks_the_car_and_an_attack_changes_its_name(page, server):
    page.goto(f"{server.url}/Car_colour")
    heading = page.get_by_role("heading", name="The camera")
    expect(heading).to_contain_text("The camera says red")
    expect(page.locator(".swatches figure")).to_have_count(5)
    expect(page.locator(".weightings img")).to_have_count(9)
    pick(page, "Upload")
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
    enter(page, Pixels=20, Size=3)
    expect(run_to_verdict(page)).to_contain_text("turned green")
