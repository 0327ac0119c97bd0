import csv
import re

from playwright.sync_api import expect

from onepix_core import attack
from onepix_core.attacks.examples import examples
from onepix_core.studies.saved import saved_study
from tests.browser.harness import (
    ONEPIX,
    download,
    enter,
    open_attack,
    pick,
    press,
    run_to_verdict,
    serve,
    settle,
)
from tests.test_own_models import save_onnx


def test_the_race_runs_live_above_the_saved_rates(page, server, cifar_cnn, opening_image):
    page.goto(f"{server.url}/Race")
    rows = [row for row in saved_study("race-three-pixels").rows if row.optimizer == "de"]
    line = page.locator(".figures tr").filter(has=page.get_by_text("Differential evolution", exact=True))
    expect(line).to_contain_text(f"{sum(row.success for row in rows)} of {len(rows)}")
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    expect(page.get_by_text("Success against seconds")).to_have_count(0)
    expect(page.locator(".lane")).to_have_count(4)
    example = examples()["cifar-cnn"]
    solo = attack(cifar_cnn, opening_image, budget=example.budget, seed=example.seed)
    expect(page.locator(".lane").first).to_contain_text(f"Fooled after {solo.found_at} tries")
    expect(page.locator("[data-verdict=fooled]")).to_contain_text("fooled it first")


def test_headlines_are_plain_and_their_tests_lie_below(page, server):
    def share(study, **wanted):
        wins = [row.success for row in saved_study(study).rows if wanted.items() <= dict(row).items()]
        return f"{sum(wins) / len(wins):.0%}"

    page.emulate_media(reduced_motion="reduce")
    for name, figure in (
        ("Race", f"blind guessing fools the model on {share('race-three-pixels', optimizer='random')} of pictures"),
        ("Architectures", "times as many pixels as"),
        ("Defences", "“Small CNN, hardened” is fooled on 2% of pictures and “Small CNN” on 41%"),
    ):
        page.goto(f"{server.url}/{name}")
        expect(headline(page)).to_contain_text(figure)
        expect(headline(page)).not_to_contain_text(re.compile("difference|p [<=]"))
        expect(page.get_by_text("These are paired sign tests")).to_contain_text("chance")
        if name == "Race":
            expect(page.locator(".js-plotly-plot .legend").first).to_contain_text("Sparse-RS")


def headline(page):
    return page.locator(".st-key-study h2")


def start_study(page, server, images, tries):
    page.emulate_media(reduced_motion="reduce")
    page.goto(f"{server.url}/Race")
    expect(page.locator(".lane")).to_have_count(4)
    pick(page, "Run your own")
    enter(page, **{"Images": images, "Tries each": tries})
    press(page, "Estimate the time")
    expect(page.get_by_text(re.compile(r"At most about \d+"))).to_be_visible()
    press(page, "Start the study")


def test_a_stopped_study_says_so_and_its_page_and_csv_count_the_same(page, server):
    start_study(page, server, 80, 500)
    cells = page.locator("td button")
    expect(cells.nth(2)).not_to_have_attribute("title", "Not finished")
    expect(cells.first).to_have_css("background-image", "none")
    expect(cells.last).to_have_css("background-image", re.compile("repeating"))
    expect(page.get_by_text("not finished.")).to_be_visible()
    press(page, "Stop the study")
    expect(headline(page)).to_contain_text("Cut short. With 1 pixel")
    rows = list(csv.DictReader(download(page, "Results as CSV").decode().splitlines()))
    images = len({row["image"] for row in rows})
    assert len(rows) == 3 * images
    expect(page.get_by_text("It was stopped.")).to_contain_text(f"finished: {images} of")
    wins = sum(row["success"] == "True" for row in rows if row["optimizer"] == "hotspot")
    expect(page.locator(".figures tbody tr", has_text="Hotspot").last).to_contain_text(f"{wins} of {images}")


def test_a_finished_study_names_its_settings_outlives_an_estimate_and_is_marked_old(page, server):
    start_study(page, server, 3, 20)
    expect(headline(page)).to_have_text(re.compile("^With 1 pixel"))
    made_with = page.get_by_text("Hotspot, Differential evolution and Random guessing · 1 pixel · 3 images · 20 tries")
    enter(page, Images=4)
    press(page, "Estimate the time")
    expect(page.get_by_role("button", name="Start the study")).to_be_visible()
    expect(headline(page)).to_have_text(re.compile("^Earlier result. With 1 pixel"))
    expect(made_with).to_be_visible()
    expect(page.locator(".figures")).to_contain_text("of 3")
    enter(page, Images=3)
    expect(headline(page)).to_have_text(re.compile("^With 1 pixel"))


def test_architectures_open_with_no_network_and_a_cell_opens_its_attack(page, server):
    page.goto(f"{server.url}/Architectures")
    fewest = saved_study("architectures-fewest")
    expect(page.locator("td button").first).to_have_text(str(len(fewest.in_order()[0].edits)))
    pick(page, "Fixed pixels")
    study = saved_study("architectures")
    expect(page.locator("td button")).to_have_count(study.total)
    expect(page.locator("td button", has_text="✗")).to_have_count(sum(row.success for row in study.rows))
    expect(page.locator(".figures").first).to_contain_text("299×299")
    settle(page)
    cell = page.locator("td button", has_text="✗").first
    answer = cell.get_attribute("title").rpartition("fooled into ")[2]
    cell.click()
    expect(page.get_by_role("dialog").locator("figcaption").last).to_contain_text(answer)


def test_the_app_opens_on_a_users_own_model(page, tmp_path):
    file = save_onnx(tmp_path / "mine.onnx", ["n", 3, 16, 16], [2, 3])
    stated = ("--model", file, "--labels=red,green,blue", "--input-size=16", "--mean=0,0,0", "--std=1,1,1")
    with serve((*ONEPIX[:-1], *stated, "--port")) as server:
        open_attack(page, server)
        expect(run_to_verdict(page)).to_contain_text(re.compile("1 pixel of 256 turned (red|green|blue)"))
        page.get_by_role("link", name="Inspect").click()
        pick(page, "Weak spots")
        expect(page.locator(".summary .headline")).to_contain_text("of 256 pixels")


def test_settings_follow_a_visitor_from_page_to_page(page, server):
    page.emulate_media(reduced_motion="reduce")
    open_attack(page, server)
    for pixels, name in enumerate(("Race", "Defences", "Attack"), 2):
        enter(page, Pixels=pixels)
        page.get_by_role("link", name=name, exact=True).click()
        expect(page).to_have_title(re.compile(name))
        expect(page.locator(".picture").first).to_be_visible()
        settle(page)
        expect(page.get_by_role("spinbutton", name="Pixels")).to_have_value(str(pixels))
        expect(page.get_by_role("spinbutton", name="Tries")).to_have_value("500")
