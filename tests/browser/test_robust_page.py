"""An attack that survives an upload, from its link to Carry over."""

import io

from PIL import Image
from playwright.sync_api import expect

from onepix_core import attack, load_image
from onepix_core.images.gallery import find_sample
from tests.browser.harness import download, pick, press


def test_a_robust_link_ends_on_its_copies_and_gives_a_full_size_jpeg(page, server, cifar_cnn):
    photo = load_image(find_sample("horses").path)
    solo = attack(cifar_cnn, photo, robust=True, budget=300)
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{server.url}/Attack?image=horses&robust=1&optimizer=guided&budget=300")
    expect(page.locator(".copies li")).to_have_count(len(solo.upload.copies))
    expect(page.locator(".copies li", has_text="✗")).to_have_count(solo.upload.survived)
    expect(page.locator(".photos img").last).to_be_visible()
    expect(page.locator(".banner[data-stale]")).to_have_count(0)
    press(page, "Download")
    assert Image.open(io.BytesIO(download(page, "Attacked photo, JPEG"))).size == photo.shape[1::-1]
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Inspect").click()
    pick(page, "Does it carry over?")
    heading = page.get_by_role("heading", name="exact pixels survive")
    expect(heading).to_contain_text(f"dots survive {solo.upload.survived}")
