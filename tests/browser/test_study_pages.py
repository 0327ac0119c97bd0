import re

from playwright.sync_api import expect

from onepix_core import attack, audit
from onepix_core.attacks.examples import examples
from onepix_core.studies.saved import saved_study
from tests.browser.harness import ONEPIX, enter, open_attack, pick, press, run_to_verdict, serve, settle
from tests.test_own_models import save_onnx
from tests.toys import write_images


def test_the_race_runs_live_above_the_saved_rates(page, server, cifar_cnn, opening_image):
    page.goto(f"{server.url}/Race")
    rows = [row for row in saved_study("race").rows if row.optimizer == "de"]
    line = page.locator(".figures tr").filter(has=page.get_by_text("Differential evolution", exact=True))
    expect(line).to_contain_text(f"{sum(row.success for row in rows)} of {len(rows)}")
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    expect(page.locator(".lane")).to_have_count(4)
    example = examples()["cifar-cnn"]
    solo = attack(cifar_cnn, opening_image, budget=example.budget, seed=example.seed)
    expect(page.locator(".lane").first).to_contain_text(f"Fooled after {solo.queries} tries")
    expect(page.locator("[data-verdict=fooled]")).to_contain_text("fooled it first")


def test_a_visitors_study_is_estimated_fills_in_and_can_be_stopped(page, server):
    page.goto(f"{server.url}/Race")
    expect(page.locator(".lane")).to_have_count(4)
    pick(page, "Run your own")
    enter(page, **{"Images": 200, "Tries each": 1000})
    press(page, "Estimate the time")
    expect(page.get_by_text(re.compile(r"At most about \d+"))).to_be_visible()
    press(page, "Start the study")
    expect(page.locator("td button").nth(2)).not_to_have_attribute("title", "Not run")
    press(page, "Stop the study")
    expect(page.get_by_text(re.compile(r"\d+ were finished"))).to_be_visible()
    expect(page.locator(".figures tbody tr")).to_have_count(3)


def test_architectures_open_with_no_network_and_a_cell_opens_its_attack(page, server):
    page.goto(f"{server.url}/Architectures")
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


def test_the_report_draws_its_charts_offline(page, cifar_cnn, opening_image, tmp_path):
    folder = write_images(tmp_path / "in", {"1.png": opening_image})
    page.set_content(audit(cifar_cnn, folder, out=tmp_path / "out", pixels=5).report.read_text(encoding="utf-8"))
    expect(page.locator(".finding")).to_contain_text("on 1 of 1 images")
    expect(page.locator(".chart .scatterlayer .trace")).not_to_have_count(0)
    assert page.pdf().startswith(b"%PDF")


def test_settings_follow_a_visitor_from_page_to_page(page, server):
    open_attack(page, server)
    for pixels, name in enumerate(("Race", "Defences", "Attack"), 2):
        enter(page, Pixels=pixels)
        page.get_by_role("link", name=name, exact=True).click()
        expect(page).to_have_title(re.compile(name))
        expect(page.locator(".picture").first).to_be_visible()
        settle(page)
        expect(page.get_by_role("spinbutton", name="Pixels")).to_have_value(str(pixels))
        expect(page.get_by_role("spinbutton", name="Tries")).to_have_value("500")
