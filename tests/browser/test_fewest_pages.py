"""The search for the fewest pixels, on the Attack and Race pages."""

from playwright.sync_api import expect

from onepix_core import attack, load_image
from onepix_core.images.gallery import cifar_sample
from onepix_core.ui.work.state import State
from tests.browser.harness import press

IMAGE = "00001"


def test_a_link_finds_the_fewest_and_a_fixed_count_is_one_click_away(page, server, cifar_cnn):
    solo = attack(cifar_cnn, load_image(cifar_sample()[IMAGE].path), pixels="auto", budget=200)
    assert len(solo.edits) > 1
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{server.url}/Attack?image={IMAGE}&pixels=auto&optimizer=guided&budget=200")
    expect(page.locator("[data-verdict=fooled]")).to_contain_text("white-box")
    expect(page.locator(".needed b")).to_have_text(f"{len(solo.edits)} pixels")
    expect(page.locator(".banner")).to_contain_text("fewer may exist")
    expect(page.locator(".banner[data-stale]")).to_have_count(0)
    page.get_by_text("Find the fewest pixels").click()
    expect(page.get_by_role("spinbutton", name="Pixels")).to_have_value("1")
    expect(page.locator(".banner[data-stale]")).to_have_count(1)


def test_a_race_for_the_fewest_is_won_by_the_count(page, server):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{server.url}/Race")
    expect(page.locator("[data-verdict]")).to_be_visible()
    page.get_by_text("Find the fewest pixels").click()
    expect(page.locator(".banner[data-stale]")).to_have_count(1)
    press(page, "Start race")
    expect(page.locator("[data-verdict]")).to_contain_text("fooled it with the fewest: 1 pixel")
    expect(page.locator(".chart b")).to_have_text("Edits needed")


def test_a_large_model_opens_on_the_fewest_and_a_small_one_on_its_example():
    state = State()
    state.use_model("resnet18")
    assert (state.setup.settings.pixels, state.settings.optimizer) == ("auto", "guided")
    state.use_model("cifar-cnn")
    assert (state.setup.settings.pixels, state.settings.optimizer) == (1, "hotspot")
