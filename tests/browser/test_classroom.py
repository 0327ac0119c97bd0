import json
import re
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from onepix_core import attack, load_image
from onepix_core.attacks.examples import opening_run
from onepix_core.images.gallery import find_sample, photographs
from onepix_core.optimizers.table import make_optimizer
from onepix_core.paths import APP_ROOT
from onepix_core.reporting.lab.summary import lab_title
from onepix_core.reporting.verdict import verdict
from onepix_core.search.threat import ONE_PIXEL
from onepix_core.studies.saved import saved_lab
from tests.browser.harness import (
    ENDLESS,
    ONEPIX,
    SCREEN,
    choose,
    connection_dropper,
    download,
    enter,
    open_attack,
    pick,
    press,
    run_to_verdict,
    serve,
    upload,
)
from tests.browser.test_study_pages import headline, start_study

SHORT, LONG = 100, 4000
"""Milliseconds offline. A long drop is several times the one second that its server waits."""


@pytest.fixture(scope="module")
def class_server(browser):
    """Its grace is the default, which a short drop stays within however busy the machine is."""
    caps = {"ONEPIX_MAX_TRIES": "90000", "ONEPIX_MAX_STUDY_TRIES": "900000"}
    with serve((*ONEPIX[:-1], "--shared", "--port"), env=caps) as server:
        yield server


def shared_link(page):
    press(page, "Share a link")
    return page.get_by_test_id("stCode")


def test_the_story_fits_one_screen_and_says_how_often_attacks_fail(page, server):
    page.goto(server.url)
    expect(page.locator("p.step")).to_have_count(5)
    expect(page.locator("[data-verdict=fooled]")).to_have_text(verdict(opening_run()))
    for part in (page.locator(".st-key-steps"), page.locator(".transport")):
        assert part.bounding_box()["y"] + part.bounding_box()["height"] <= SCREEN["height"]
    fooled = saved_lab("defences").models[0].fooled(ONE_PIXEL)
    expect(page.locator(".figures")).to_contain_text(f"{fooled.total - fooled.hits:.0f} of {fooled.total}")


def test_the_last_step_opens_on_a_proof_which_does_not_cover_a_square(page, server):
    page.emulate_media(reduced_motion="reduce")
    page.goto(server.url)
    press(page, "One pixel can be proved harmless")
    expect(page.locator("[data-verdict=held]")).to_contain_text("Proved: no single pixel, of any colour")
    x, y, *_ = opening_run().edits[0]
    expect(page.get_by_text(f"Mask {(x + 2 * y) % 5 + 1} hides it: airplane")).to_be_visible()
    press(page, "Attack with 1 square of 3×3")
    expect(page.locator("[data-verdict=fooled]")).to_contain_text("which its proof does not cover")


def test_a_teachers_link_repeats_the_run_and_hides_controls(page, server, cifar_cnn):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{server.url}/Attack?image=00003&optimizer=de&set.population=12&pixels=2&budget=90&seed=4&target=frog")
    text = page.locator("[data-verdict]").inner_text()
    options = {"pixels": 2, "budget": 90, "seed": 4, "target": "frog"}
    solo = attack(
        cifar_cnn, load_image(find_sample("00003").path), optimizer=make_optimizer("de", {"population": 12}), **options
    )
    assert re.sub(r"[\d.]+ s", "", text) == re.sub(r"[\d.]+ s", "", verdict(solo))
    link = shared_link(page)
    choose(page, "For a class", "Optimizer")
    expect(link).to_contain_text("hide=optimizer")
    page.goto(link.inner_text())
    expect(page.locator("[data-verdict]")).to_have_text(text)
    expect(page.get_by_role("combobox", name="Optimizer")).to_be_hidden()
    enter(page, Pixels=3)
    expect(page.get_by_role("spinbutton", name="Pixels")).to_have_value("3")


def test_a_bad_link_names_its_faults_and_visitors_cannot_name_models_or_pass_the_caps(page, class_server):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{class_server.url}/Attack?image=00003&budget=90001&model=timm:resnet18&target=unicorn&colour=**red**")
    alert = page.get_by_test_id("stAlert")
    for fault in ("from 1 to 90,000", "timm:resnet18", "unicorn", "'colour'"):
        expect(alert).to_contain_text(fault)
    expect(page.locator(".headline")).to_contain_text("The model says")
    page.get_by_role("link", name="Race").click()
    pick(page, "Run your own")
    enter(page, **{"Tries each": 20_000})
    press(page, "Estimate the time")
    expect(alert).to_contain_text("the host allows 900,000")


def test_an_upload_stays_out_of_links_and_away_from_other_visitors(page, class_server):
    open_attack(page, class_server)
    pick(page, "Upload")
    upload(page, "mine.png", photographs()["koala"].path.read_bytes())
    run_to_verdict(page)
    link, photo = shared_link(page).inner_text(), page.locator(".photo img").get_attribute("src")
    expect(page.get_by_text("A link never carries a picture")).to_be_visible()
    assert json.loads(download(page, "Run as JSON"))["format"] == "onepix-run"
    assert "image" not in urlsplit(link).query
    (visitor := page.context.new_page()).goto(link)
    expect(visitor.locator(".headline")).to_contain_text("The model says")
    assert visitor.locator(".photo img").get_attribute("src") != photo


def start_endless_attack(page, server):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{server.url}/{ENDLESS.replace('100000', '90000')}&seed=9")
    expect(note := page.locator(".note")).to_contain_text("so far")
    return note


def start_long_study(page, server):
    start_study(page, server, 80, 500)
    expect(page.locator("td button").nth(1)).not_to_have_attribute("title", "Not finished")


def test_a_result_outlives_a_short_drop(page, class_server):
    drop = connection_dropper(page)
    open_attack(page, class_server)
    enter(page, Pixels=2)
    text = run_to_verdict(page).inner_text()
    drop(SHORT)
    page.get_by_role("link", name="Next: see why it works").click()
    expect(page.get_by_text("Your last attack.")).to_contain_text(text)


def test_an_attack_outlives_a_short_drop(page, class_server):
    drop, note = connection_dropper(page), start_endless_attack(page, class_server)
    drop(SHORT)
    expect(note).not_to_have_text(note.inner_text())
    expect(note).to_contain_text("so far")
    press(page, "Stop")
    expect(page.locator("[data-verdict]")).to_contain_text("when it was stopped")


def test_a_study_outlives_a_short_drop(page, class_server):
    drop = connection_dropper(page)
    start_long_study(page, class_server)
    drop(SHORT)
    attacks_done = int(page.get_by_text(re.compile(r"^\d+ of \d+ attacks")).inner_text().split()[0])
    expect(page.locator("td button").nth(attacks_done // 3 + 2)).not_to_have_attribute("title", "Not finished")
    press(page, "Stop the study")
    expect(page.get_by_text("It was stopped.")).to_be_visible()


def test_an_attack_says_when_a_long_drop_cut_it_short(page, server):
    drop, note = connection_dropper(page), start_endless_attack(page, server)
    drop(LONG)
    expect(note).to_contain_text("cut short, because the connection was lost")


def test_a_study_says_when_a_long_drop_cut_it_short(page, server):
    drop = connection_dropper(page)
    start_long_study(page, server)
    drop(LONG)
    expect(headline(page)).to_contain_text("Cut short.")
    expect(page.get_by_text("the connection was lost for too long")).to_contain_text("only what was finished")


def test_streamlit_run_works_in_the_checkout_and_a_visitor_who_left_is_forgotten(page):
    command = (sys.executable, "-m", "streamlit", "run", "streamlit_app.py", "--server.headless=true", "--server.port")
    drop = connection_dropper(page)
    with serve(command, cwd=APP_ROOT, env={"ONEPIX_KEEP_SECONDS": "1", "OMP_NUM_THREADS": "2"}) as server:
        open_attack(page, server)
        expect(run_to_verdict(page)).to_have_attribute("data-verdict", "fooled")
        page.get_by_role("link", name="Inspect").click()
        expect(page.get_by_text("Your last attack.")).to_be_visible()
        drop(LONG)
        pick(page, "Ripple")
        expect(page.get_by_text("An example, picked to succeed.")).to_be_visible()


def test_the_replay_file_plays_offline_and_keeps_labels_as_text(page, server):
    page.emulate_media(reduced_motion="reduce")
    open_attack(page, server)
    hostile = "</script><b>x</b>"
    press(page, "Open a run")
    upload(page, "run.json", opening_run().model_copy(update={"labels": (hostile,) * 10}).to_json().encode())
    text = page.locator("[data-verdict]").inner_text()
    page.keyboard.press("Escape")
    press(page, "Download")
    assert download(page, "Animated GIF").startswith(b"GIF89a")
    assert download(page, "Slide").startswith(b"\x89PNG")
    html = download(page, "Replay as HTML").decode()
    page.goto("about:blank")
    page.context.set_offline(True)
    page.emulate_media(reduced_motion="no-preference")
    page.set_content(html)
    expect(page.locator(".play")).to_have_text("Pause")
    expect(page.locator("[data-verdict=fooled]")).to_have_text(text)
    expect(page.locator(".bar .name").first).to_have_text(hostile)


def test_presenter_mode_hides_the_controls_and_enlarges_the_text(page, server):
    open_attack(page, server)
    size = "element => parseFloat(getComputedStyle(element).fontSize)"
    before = page.locator(".headline").evaluate(size)
    page.get_by_text("Present", exact=True).click()
    expect(page.get_by_role("combobox", name="Model")).to_be_hidden()
    assert page.locator(".headline").evaluate(size) > 1.25 * before
    expect(run_to_verdict(page)).to_have_attribute("data-verdict", "fooled")


def test_on_plain_http_the_camera_gives_way_to_an_upload(browser, server):
    with browser.new_context(viewport=SCREEN) as context:
        page = context.new_page()
        page.goto(f"{server.url.replace('127.0.0.1', 'class.test')}/Attack")
        pick(page, "Camera")
        expect(page.get_by_text("only on HTTPS")).to_be_visible()
        expect(page.get_by_test_id("stCameraInput")).to_have_count(0)


def test_the_defence_lab_runs_side_by_side_above_its_saved_results(page, server):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{server.url}/Defences")
    for line in saved_lab("defences").models:
        expect(page.locator(".figures").first.locator("tr", has_text=lab_title(line.name)).first).to_contain_text(
            line.fooled(ONE_PIXEL).counted
        )
    expect(page.locator("[data-verdict]")).to_contain_text("The plain model is fooled")
    choose(page, "Defence or variant", "Censor")
    press(page, "Attack both")
    x, y, *_ = opening_run().edits[0]
    expect(page.locator(".lane").last).to_contain_text(f"points at ({x}, {y})")
    choose(page, "Defence or variant", "Small AlexNet, noise")
    expect(page.locator(".lane").first).to_contain_text("Plain: Small AlexNet")
    for source in ("Variants on CIFAR-10", "Variants on CelebA"):
        pick(page, source)
        expect(page.locator(".claim")).to_have_count(5)
        expect(page.locator(".diagram")).to_have_count(13)
        expect(page.locator(".maps img")).to_have_count(2)


def test_a_visitor_is_told_when_others_have_the_seats(page, server):
    visitors = [page, page.context.new_page(), page.context.new_page()]
    for seed, visitor in enumerate(visitors):
        visitor.emulate_media(reduced_motion="reduce")
        visitor.goto(f"{server.url}/Attack?model=cifar-cnn-hardened&image=00010&budget=100000&seed={seed}")
    expect(visitors[-1].locator(".note")).to_contain_text("so far. Waiting for your turn")
