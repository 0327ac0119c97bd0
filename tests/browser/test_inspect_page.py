import re

import numpy as np
from playwright.sync_api import expect

from onepix_core import attack, load_image, load_model, vulnerability_map
from onepix_core.attacks.examples import opening_run
from onepix_core.images.gallery import cifar_sample
from onepix_core.reporting.explanations import map_summary
from onepix_core.search.space import COLOUR_NAMES
from tests.browser.harness import (
    ONEPIX,
    choose,
    enter,
    open_attack,
    pick,
    point_at,
    press,
    run_to_verdict,
    serve,
    settle,
    upload,
)

FEARS_A_BLACK_CENTRE = """import torch

class Net(torch.nn.Module):
    def forward(self, images):
        rival = 1 - 20 * images[:, :, 112, 112].sum(dim=1).clamp(0, 0.2)
        return torch.stack([0 * rival, rival], dim=1)
"""


def open_inspect(page, server, view="Paint"):
    page.goto(f"{server.url}/Inspect")
    expect(page.locator(".answer")).to_contain_text("The model says")
    pick(page, view)


def go_to_inspect(page, view):
    page.get_by_role("link", name="Inspect").click()
    pick(page, view)


def attack_by_link(page, server, query):
    page.goto(f"{server.url}/Attack?image=00010&{query}")
    expect(page.locator("[data-verdict]")).to_be_visible()
    settle(page)


def paint(page, x, y, *colour):
    grid = page.locator(".board .grid-image")
    page.locator(".colour").fill("#" + bytes(colour).hex())
    grid.click(**point_at(grid, x, y))


def fight(page):
    settle(page)
    press(page, "Beat the optimizer")
    return page.locator(".st-key-duel")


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


def test_the_duel_goes_to_fewer_tries_and_its_sentence_goes_with_any_change(page, server, cifar_cnn):
    open_inspect(page, server)
    run = opening_run()
    needed = attack(cifar_cnn, run.original, budget=500).found_at
    for x in range(2):
        paint(page, x, 31, 0, 0, 0)
        press(page, "Clear all")
    paint(page, *run.edits[0])
    expect(page.locator(".note")).to_contain_text("Your tries: 3.")
    duel = fight(page)
    expect(duel).to_have_text(
        f"You win. With 1 pixel each, you fooled it in 3 tries; Hotspot fooled it in {needed} tries."
    )
    choose(page, "Optimizer", "Random")
    expect(duel).to_contain_text("Make some tries")
    expect(fight(page)).to_contain_text("Random guessing")
    press(page, "Clear all")
    expect(duel).to_contain_text("Make some tries")
    paint(page, 0, 31, 0, 0, 0)
    expect(page.locator(".note")).to_contain_text("Your tries: 4.")
    expect(fight(page)).to_contain_text(re.compile(r"^No winner yet.* you left airplane at \d+% in 4 tries"))


def test_tries_count_after_the_attacks_pixels_are_shown_but_those_win_nothing(page, server):
    open_inspect(page, server)
    press(page, "Show the attack’s pixels")
    paint(page, 0, 31, *opening_run().original[31, 0].tolist())
    expect(page.locator(".note")).to_contain_text("2 pixels set. Your tries: 1. This uses the attack’s pixels")
    expect(page.locator(".answer")).to_have_attribute("data-verdict", "fooled")
    expect(fight(page)).to_contain_text("Paint a try of your own first")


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


def test_paint_and_the_map_share_the_attacks_brush_and_target(page, server, cifar_cnn):
    expected = vulnerability_map(cifar_cnn, opening_run().original, size=24, target="ship")
    attack_by_link(page, server, "size=24&target=ship&budget=1")
    go_to_inspect(page, "Weak spots")
    summary, brush = page.locator(".summary .headline"), page.get_by_role("spinbutton", name="Brush size")
    expect(summary).to_have_text(map_summary(expected))
    expect(summary).to_contain_text("of 81 squares of 24×24 can flip airplane to the target, ship")
    pick(page, "Paint")
    expect(brush).to_have_value("24")
    for y, x in np.argwhere(expected.flips)[[0, -1]].tolist():
        paint(page, *expected.edit(x, y))
        expect(page.locator(".answer")).to_contain_text("now says the target, ship")
        press(page, "Clear all")
        expect(page.locator(".answer")).to_contain_text("The model says")
    enter(page, **{"Brush size": 500})
    expect(brush).to_have_value("32")
    expect(page.locator(".note")).to_have_text("0 squares of 32×32 set. Your tries: 0.")
    expect(page.locator(".borrow")).to_be_disabled()
    pick(page, "Weak spots")
    expect(summary).to_contain_text("of 1 square of 32×32")
    enter(page, **{"Brush size": 31})
    expect(summary).to_contain_text("of 4 squares of 31×31")


def test_a_flip_on_a_large_picture_is_a_dot_that_can_be_hit(page, tmp_path):
    (file := tmp_path / "net.py").write_text(FEARS_A_BLACK_CENTRE)
    stated = ("--model", f"{file}:Net", "--labels=calm,scared", "--input-size=224", "--mean=0,0,0", "--std=1,1,1")
    with serve((*ONEPIX[:-1], *stated, "--port")) as server:
        open_attack(page, server)
        enter(page, Tries=1)
        run_to_verdict(page)
        page.get_by_role("link", name="Inspect").click()
        page.get_by_role("radio", name="Weak spots").click()  # the script does not settle while the map is made
        press(page, "Stop")
        expect(page.locator(".toggle")).to_have_text("Go on")
        grid = page.locator(".map")
        cyan = (load_image(grid.screenshot()) == (0x5E, 0xF2, 0xFF)).all(axis=2)
        assert cyan.sum(axis=0).max() >= 10
        grid.click(**point_at(grid, 114, 110, side=224))
        expect(page.locator(".hover")).to_have_text("Pixel 112, 112 in black: flips it to scared")
        expect(page.locator(".answer")).to_have_attribute("data-verdict", "fooled")


def test_an_upload_is_not_held_against_a_model_that_disagrees(page, server, cifar_cnn):
    models = cifar_cnn, load_model("cifar-cnn-hardened")
    sample = next(
        sample
        for sample in cifar_sample().values()
        if [model.answer(load_image(sample.path)).label(model.labels) == sample.label for model in models]
        == [False, True]
    )
    open_attack(page, server)
    pick(page, "Upload")
    upload(page, "mine.png", sample.path.read_bytes())
    run_to_verdict(page)
    go_to_inspect(page, "Does it carry over?")
    card = page.locator(".card", has_text="Small CNN, hardened")
    expect(card).to_contain_text(re.compile(f"ooled.*Clean: {sample.label}"))
    expect(page.get_by_text("judged by its own answer")).to_be_visible()


def test_an_attack_that_ends_while_inspect_is_open_is_shown_with_no_click(page, server):
    page.emulate_media(reduced_motion="reduce")
    attack_by_link(page, server, "optimizer=random&target=horse&budget=1&time_limit=8")
    enter(page, Tries=100_000)
    press(page, "Run attack")
    expect(page.locator(".note")).to_contain_text("so far")
    page.get_by_role("link", name="Inspect").click()
    expect(page.get_by_text("still running")).to_be_visible()
    expect(page.locator(".st-key-subject")).to_contain_text("when time ran out")
    expect(page.get_by_text("still running")).to_have_count(0)


def test_it_opens_on_the_last_attack_and_shows_one_view_at_a_time(page, server):
    open_attack(page, server)
    enter(page, Pixels=3)
    verdict = run_to_verdict(page).inner_text()
    page.get_by_role("link", name="Inspect").click()
    expect(page.locator(".st-key-subject")).to_contain_text(f"Your last attack. {verdict}")
    expect(page.locator(".st-key-subject")).to_contain_text(re.compile("Small CNN.*airplane.*Hotspot.*3 pixels"))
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
