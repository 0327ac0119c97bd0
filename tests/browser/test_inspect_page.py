import re

from playwright.sync_api import expect

from onepix_core import vulnerability_map
from onepix_core.attacks.examples import opening_run
from onepix_core.reporting.explanations import map_summary
from onepix_core.search.space import COLOUR_NAMES
from tests.browser.harness import enter, open_attack, pick, point_at, press, run_to_verdict, settle


def open_inspect(page, server, view="Paint"):
    page.goto(f"{server.url}/Inspect")
    expect(page.locator(".answer")).to_contain_text("The model says")
    pick(page, view)


def test_painting_by_mouse_and_keyboard_with_undo_and_a_duel(page, server):
    open_inspect(page, server)
    x, y, *colour = opening_run().edits[0]
    grid, answer = page.locator(".grid-image"), page.locator(".answer")
    page.locator(".colour").fill("#" + bytes(colour).hex())
    grid.click(**point_at(grid, x, y))
    expect(answer).to_have_attribute("data-verdict", "fooled")
    press(page, "Undo")
    expect(answer).to_contain_text("The model says")
    page.locator(".x").fill(str(x))
    page.locator(".y").fill(str(y))
    page.locator(".y").press("Enter")
    expect(answer).to_have_attribute("data-verdict", "fooled")
    grid.press("Delete")
    expect(page.locator(".note")).to_have_text("0 pixels set. Your tries: 2.")
    press(page, "Beat the optimizer")
    expect(page.get_by_text("You win. With 1 pixel each, you fooled it in 1 try;")).to_be_visible()


def test_no_quick_key_press_is_lost(page, server):
    open_inspect(page, server)
    for key in ("Enter", "ArrowRight") * 8:
        page.locator(".grid-image").press(key)
    expect(page.locator(".note")).to_have_text("8 pixels set. Your tries: 8.")


def test_the_map_names_and_applies_a_weak_spot(page, server, cifar_cnn):
    expected = vulnerability_map(cifar_cnn, opening_run().original)
    open_inspect(page, server, "Weak spots")
    expect(page.locator(".summary .headline")).to_have_text(map_summary(expected))
    settle(page)
    x, y, *_ = opening_run().edits[0]
    grid, label = page.locator(".map"), expected.labels[expected.classes[y, x]]
    grid.hover(**point_at(grid, x, y))
    colour = COLOUR_NAMES[expected.colours[y, x]]
    expect(page.locator(".hover")).to_have_text(f"Pixel {x}, {y} in {colour}: flips it to {label}")
    grid.click(**point_at(grid, x, y))
    expect(page.locator("[data-verdict=fooled]")).to_contain_text(label)
    expect(page.locator(".agreement")).to_contain_text("rank correlation")


def test_it_opens_on_the_last_attack_and_shows_one_view_at_a_time(page, server):
    open_attack(page, server)
    enter(page, Pixels=3)
    verdict = run_to_verdict(page).inner_text()
    page.get_by_role("link", name="Inspect").click()
    expect(page.get_by_text(f"Your last attack. {verdict}")).to_be_visible()
    expect(page.locator(".spots, .ripple, .card")).to_have_count(0)

    pick(page, "Ripple")
    page.locator(".scrub").press("End")
    expect(page.locator(".layer")).to_have_text("Layer 10 of 10: a convolution, 4×4")
    pick(page, "Does it carry over?")
    expect(page.locator(".card:has(img)")).to_have_count(6)
    expect(page.locator(".card", has_text="Small CNN, hardened")).to_contain_text("Clean: airplane")
    pick(page, "Accidents")
    expect(page.get_by_text(re.compile(r"of 400 changed the answer"))).to_have_count(4)
    page.get_by_role("slider", name="Pixels").first.press("End")
    expect(page.locator(".card").nth(1)).to_contain_text(re.compile(r"[1-4]\d\d of 400"))
    expect(page.locator(".board, .spots, .ripple")).to_have_count(0)
