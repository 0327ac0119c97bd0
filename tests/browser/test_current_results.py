"""Pages show the server's newest state, and never a result beside controls that did not make it."""

import re

import pytest
from playwright.sync_api import expect

from onepix_core import attack, load_image, load_model
from onepix_core.images.gallery import find_sample, photographs
from onepix_core.ui.parts.components import web_sources
from tests.browser.harness import ENDLESS, choose, enter, open_attack, pick, press, settle, upload

FETCH_THE_PLAYER = """
const original = URL.createObjectURL;
URL.createObjectURL = (blob) => (blob.type === "text/javascript" && blob.size > 14_000 ? "/slow.js" : original(blob));
"""


@pytest.fixture(autouse=True)
def no_replay(page):
    page.emulate_media(reduced_motion="reduce")


def number(page, name):
    return page.get_by_role("spinbutton", name=name)


@pytest.mark.parametrize(
    ("path", "component"), [("Attack?image=00010&optimizer=random&budget=1000&seed=71", "player"), ("Race", "race")]
)
def test_the_last_update_wins_when_several_wait_for_a_slow_script(page, server, path, component):
    requests, messages = [], []
    page.add_init_script(FETCH_THE_PLAYER)
    page.route("**/slow.js", lambda route: requests.append(route))
    page.on("websocket", lambda socket: socket.on("framereceived", lambda data: messages.append(data)))
    page.goto(f"{server.url}/{path}")
    for _ in range(600):
        if requests and any(b'"status": "finished"' in message for message in messages):
            break
        page.wait_for_timeout(100)
    settle(page)
    requests[0].fulfill(body=web_sources(component, "playback")["js"], content_type="text/javascript")
    page.wait_for_timeout(500)
    expect(page.locator("[data-verdict]")).to_be_visible()


def test_a_result_names_its_settings_and_is_marked_while_the_controls_differ(page, server):
    page.goto(f"{server.url}/Attack?image=00010&seed=22")
    about = "Small CNN · airplane, image 00010 · Hotspot · 1 pixel · up to 500 tries · seed 22"
    expect(page.locator("[data-verdict=fooled]")).to_be_visible()
    enter(page, Pixels=2)
    expect(page.locator(".stale")).to_contain_text("the controls have changed")
    expect(page.locator(".about")).to_have_text(about)
    enter(page, Pixels=1)
    expect(page.locator(".stale")).to_be_hidden()


def test_folded_settings_are_named_while_set_and_the_example_resets_them(page, server):
    open_attack(page, server)
    press(page, "More settings")
    choose(page, "Target class", "frog")
    enter(page, **{"Seed": 5, "Time limit": 9, "Reach": 40})
    expect(number(page, "Run")).to_have_attribute("placeholder", "1")
    page.get_by_role("heading").first.click()
    expect(page.get_by_text("Also set:").locator("..")).to_contain_text("target frog, time limit 9 s, reach 40, seed 5")
    press(page, "Example")
    expect(page.get_by_text("Also set:")).to_have_count(0)
    press(page, "Run attack")
    expect(page.locator(".note")).to_contain_text("picked because it succeeds")
    press(page, "More settings")
    for name, value in {"Seed": "22", "Time limit": "", "Reach": ""}.items():
        expect(number(page, name)).to_have_value(value)
    enter(page, **{"Time limit": 9})
    enter(page, **{"Time limit": ""})
    expect(page.get_by_text("Also set:")).to_have_count(0)


def test_stopping_a_shared_search_keeps_it_as_it_stood_and_spares_the_other_visitor(page, server):
    other = page.context.new_page()
    for visitor in (other, page):
        visitor.goto(f"{server.url}/{ENDLESS}")
        expect(visitor.locator(".note")).to_contain_text("so far")
    press(page, "Stop")
    expect(page.locator("[data-verdict=held]")).to_contain_text(re.compile(r"[\d,]{2,} tries.*when it was stopped"))
    expect(other.locator(".note")).to_contain_text("so far")
    press(other, "Stop")
    expect(other.locator("[data-verdict=held]")).to_be_visible()


def test_an_opened_run_brings_its_model_picture_and_settings(page, server):
    image = load_image(find_sample("00003").path)
    result = attack(load_model("cifar-cnn-hardened"), image, optimizer="de", budget=20, seed=3)
    open_attack(page, server)
    press(page, "Open a run")
    upload(page, "run.json", result.to_json().encode())
    expect(page.locator("[data-verdict=held]")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("combobox", name="Model", exact=True)).to_have_value(re.compile("hardened"))
    expect(number(page, "Tries")).to_have_value("20")
    expect(page.locator(".stale")).to_be_hidden()
    press(page, "Share a link")
    expect(page.get_by_test_id("stCode")).to_contain_text("image=00003")
    page.keyboard.press("Escape")
    press(page, "Try 3 pixels")
    expect(page.locator(".about")).to_have_text(
        "Small CNN, hardened · airplane, image 00003 · Differential evolution · 3 pixels · up to 20 tries · seed 3"
    )


def test_typed_values_become_what_will_run_and_a_loading_model_hides_the_last_result(page, server):
    page.goto(f"{server.url}/Attack?image=00010&seed=22")
    expect(page.locator(".saliency img")).to_have_count(3)
    for _ in range(2):
        enter(page, Pixels=500)
        expect(number(page, "Pixels")).to_have_value("100")
    expect(page.get_by_text("Pixels can be from 1 to 100").first).to_be_visible()
    model = page.get_by_role("combobox", name="Model", exact=True)
    model.fill("resnet")
    model.press("Enter")
    expect(page.locator("[data-verdict]")).to_be_hidden(timeout=10_000)
    expect(model).to_have_count(1)
    expect(model).to_have_value(re.compile("ResNet-18"))


def test_a_photo_given_to_a_cifar_model_brings_the_offer_of_a_photo_model(page, server):
    open_attack(page, server)
    expect(page.get_by_role("button", name="a photo model")).to_have_count(0)
    pick(page, "Upload")
    upload(page, "mine.png", photographs()["koala"].path.read_bytes())
    press(page, "Use ResNet-18, a photo model")
    expect(page.get_by_role("combobox", name="Model", exact=True)).to_have_value(re.compile("ResNet-18"))
    expect(page.get_by_role("radio", name="Upload")).to_be_checked()


def test_a_defence_that_held_is_marked_once_the_attack_is_made_stronger(page, server):
    page.goto(f"{server.url}/Defences")
    choose(page, "Defence or variant", "Small CNN, hardened")
    press(page, "Attack both")
    expect(page.locator("[data-verdict]")).to_contain_text("holds")
    enter(page, Pixels=3, Size=2)
    expect(page.locator(".stale")).to_contain_text("the controls have changed")
    expect(page.locator(".about")).to_contain_text("1 pixel")


def test_a_race_explains_its_racers_and_says_when_it_was_stopped(page, server):
    page.goto(f"{server.url}/Race")
    same = "Differential evolution, Particle swarm and Genetic algorithm start on the same pixels"
    expect(page.get_by_text(same)).to_be_visible()
    expect(page.get_by_text("learns a map of where the model is touchy")).to_be_visible()
    choose(page, "Model", "Small CNN, hardened")
    expect(page.locator(".headline")).to_have_text("Press Start race.")
    enter(page, Tries=100_000)
    press(page, "Start race")
    expect(page.locator(".headline")).to_have_text("Racing…")
    press(page, "Stop")
    expect(page.locator("[data-verdict]")).to_contain_text(re.compile(r"Stopped after [\d,]+ tr.* no winner yet"))
