import re

from playwright.sync_api import expect

from onepix_core import audit
from tests.test_audit_report import by_red
from tests.toys import grey, toy


def test_the_fullest_first_page_prints_on_one_sheet_and_the_charts_draw_offline(page, tmp_path):
    models = [toy(by_red, name=f"experiments/2031-05-{day}/resnet50-wide-finetuned-final.ckpt") for day in (11, 12, 13)]
    images = [(grey(), "cat"), (grey(), "dog"), (grey(), "dog")]  # so that it warns of a low accuracy too
    options = {"pixels": 3, "size": [2, 3], "budget": 150, "upload_sample": 1, "workers": 1}
    page.set_content(audit(models, images, out=tmp_path, **options).report.read_text(encoding="utf-8"))
    expect(page.locator(".warning")).to_contain_text("only 1 of 3")
    expect(page.locator("section td:first-child")).to_contain_text(["05-11", "05-11", "05-12", "05-13"])
    expect(page.locator(".chart .scatterlayer .trace")).not_to_have_count(0)
    assert page.locator("section img").evaluate_all("images => images.map(i => i.naturalWidth > 0)") == [True] * 3
    page.add_style_tag(content="section ~ * { display: none !important; }")
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
