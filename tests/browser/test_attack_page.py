import io
import json
import re

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import expect

from onepix_core import Result, load_image
from onepix_core.attacks.examples import opening_run
from onepix_core.images.gallery import photographs
from tests.browser.harness import (
    SCREEN,
    choose,
    download,
    enter,
    open_attack,
    pick,
    press,
    run_to_verdict,
    settle,
    upload,
)


def start_endless_run(page, server):
    open_attack(page, server)
    page.get_by_title("truck").first.click()
    settle(page)
    choose(page, "Optimizer", "Sparse-RS")
    enter(page, Tries=100_000)
    press(page, "Run attack")
    expect(page.locator(".note")).to_contain_text("so far")


def test_one_click_from_the_home_page_shows_everything_on_one_screen(page, server):
    page.goto(server.url)
    expect(page.locator(".picture")).to_be_visible()
    press(page, "Run this attack live")
    expect(page.locator(".saliency img")).to_have_count(3)
    verdict = page.locator("[data-verdict=fooled]")
    expect(verdict).to_contain_text(re.compile(rf"Fooled: 1 pixel of 1,024 .* after {opening_run().found_at} tries"))
    expect(page.locator(".note")).to_contain_text("picked because it succeeds")
    parts = [page.locator(selector) for selector in (".picture", ".curve", ".bars", ".transport", ".saliency")]
    for part in (*parts, page.get_by_role("button", name="Run attack")):
        box = part.bounding_box()
        assert box["y"] + box["height"] <= SCREEN["height"]


def test_the_edit_is_a_sharp_square_of_its_exact_colour(page, server):
    open_attack(page, server)
    expect(run_to_verdict(page)).to_have_attribute("data-verdict", "fooled")
    shot = np.array(Image.open(io.BytesIO(page.locator(".picture").screenshot())).convert("RGB"))
    x, y, *colour = opening_run().edits[0]
    zoom = len(shot) / 32
    inside = shot[round(y * zoom) + 2 : round((y + 1) * zoom) - 2, round(x * zoom) + 2 : round((x + 1) * zoom) - 2]
    assert inside.size > 100
    assert (inside == colour).all()


def test_downloads_open_again(page, server, cifar_cnn):
    open_attack(page, server)
    enter(page, Pixels=4)
    text = run_to_verdict(page).inner_text()
    press(page, "Download")
    image, stored = load_image(download(page, "Attacked PNG")), download(page, "Run as JSON")
    assert f"into {cifar_cnn.labels[cifar_cnn.predict([image]).argmax()]}" in text
    assert np.array_equal(Result.from_json(stored).image, image)

    page.emulate_media(reduced_motion="reduce")
    open_attack(page, server)
    press(page, "Open a run")
    upload(page, "run.json", stored)
    expect(page.locator("[data-verdict]")).to_have_text(text)
    expect(page.locator(".saliency img")).to_have_count(3)

    foreign = json.loads(stored) | {"model": "**m** ![x](http://example.invalid/x)", "labels": ["<b>x</b>"] * 10}
    upload(page, "other.json", json.dumps(foreign).encode())
    expect(page.locator(".bar .name").first).to_have_text("<b>x</b>")
    expect(page.locator(".about")).to_contain_text("**m** ![x]")


def test_pause_step_scrub_and_replay(page, server):
    open_attack(page, server)
    run_to_verdict(page)
    tries = [frame.queries for frame in opening_run().frames]
    page.locator(".scrub").fill("3")
    expect(page.locator(".clock")).to_contain_text(f"try {tries[3]} ")
    expect(page.locator("[data-verdict]")).to_have_count(0)
    press(page, "Step forward")
    page.wait_for_timeout(700)
    assert f"try {tries[4]} " in page.locator(".clock").inner_text()
    page.locator(".speed").select_option("4")
    press(page, "Play")
    expect(page.locator(".play")).to_have_text("Replay")


def test_a_model_that_holds_offers_a_stronger_attack(page, server):
    open_attack(page, server)
    enter(page, Tries=30)
    expect(run_to_verdict(page)).to_contain_text("Not fooled within 30 tries")
    expect(page.locator("[data-verdict=held]")).to_be_visible()
    press(page, "Try 3 pixels")
    expect(page.get_by_role("spinbutton", name="Pixels")).to_have_value("3")
    expect(page.locator(".note")).to_contain_text("Slowed down")


def test_bad_input_gets_a_sentence_and_the_last_result_stays_only_beside_its_model_and_picture(page, server):
    open_attack(page, server)
    text, verdict = run_to_verdict(page).inner_text(), page.locator("[data-verdict]")

    def expect_error(message):
        expect(page.get_by_test_id("stAlert").filter(has_text=message)).to_be_visible()
        settle(page)

    pick(page, "Upload")
    upload(page, "notes.png", b"not a picture")
    expect_error("is not a picture")
    choose(page, "Model", "no-such-model")
    expect_error("no model called 'no-such-model'")
    enter(page, Size=40)
    press(page, "Run attack")
    expect_error("does not fit")
    expect(verdict).to_have_text(text)
    expect(page.locator(".stale")).to_be_visible()
    pick(page, "CIFAR-10")
    page.get_by_title("truck").first.click()
    press(page, "Run attack")
    expect_error("does not fit")
    expect(verdict).to_have_count(0)
    choose(page, "Model", "ResNet-152")
    expect_error("could not be downloaded")
    expect(verdict).to_have_count(0)
    choose(page, "Model", "Small CNN")
    expect(page.get_by_text("could not be downloaded")).to_have_count(0)


def test_settings_upload_and_result_survive_a_page_switch(page, server):
    open_attack(page, server)
    pick(page, "Upload")
    upload(page, "mine.png", photographs()["koala"].path.read_bytes())
    choose(page, "Optimizer", "Particle swarm")
    enter(page, Pixels=2, Tries=300)
    text = run_to_verdict(page).inner_text()
    photo = page.locator(".photo img").get_attribute("src")
    page.get_by_role("link", name="onepix").click()
    expect(page.get_by_role("heading").first).to_contain_text("One pixel")
    page.get_by_role("link", name="Attack", exact=True).click()
    expect(page.get_by_role("spinbutton", name="Tries")).to_have_value("300")
    expect(page.locator("[data-verdict]")).to_have_text(text)
    assert page.locator(".photo img").get_attribute("src") == photo
    assert run_to_verdict(page).inner_text().split(" and ")[0] == text.split(" and ")[0]


def test_the_camera_supplies_a_picture(page, server):
    open_attack(page, server)
    sample = page.locator(".photo img").get_attribute("src")
    pick(page, "Camera")
    page.wait_for_function("document.querySelector('video')?.readyState === 4")
    press(page, "Take Photo")
    expect(page.locator(".photo img")).not_to_have_attribute("src", sample)


def test_every_saliency_method_draws(page, server):
    open_attack(page, server)
    run_to_verdict(page)
    for method in ("Guided backpropagation", "Integrated gradients", "Grad-CAM", "Occlusion"):
        choose(page, "Where the model looks", method)
        expect(page.get_by_alt_text(f"{method}: Difference")).to_be_visible()
        expect(page.locator(".saliency i")).to_have_count(3)


def test_stop_ends_the_search_and_keeps_the_closest_attempt(page, server):
    start_endless_run(page, server)
    press(page, "Stop")
    expect(page.locator("[data-verdict=held]")).to_contain_text("when it was stopped")


def test_closing_the_tab_ends_the_work(page, server):
    start_endless_run(page, server)
    page.close()
    process = psutil.Process(server.process.pid)
    assert any(process.cpu_percent(0.5) < 15 for _ in range(40))


def test_it_listens_on_loopback_only(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
