"""What a notebook shows, and the example notebook."""

import ast
import base64
import json
import re

import numpy as np

from onepix_core import attack, load_image, vulnerability_map
from onepix_core.paths import APP_ROOT
from onepix_core.reporting.verdict import verdict
from tests.toys import grey, paint_by_hand, toy, weak_spot


def pictures_in(html):
    return [load_image(base64.b64decode(data)) for data in re.findall(r'src="data:image/\w+;base64,(.*?)"', html)]


def test_a_result_shows_its_verdict_and_both_pictures():
    result = attack(toy(weak_spot), grey())
    html = result._repr_html_()
    assert verdict(result) in html
    assert np.array_equal(pictures_in(html), [grey(), paint_by_hand(grey(), result.edits, 1)])
    assert repr(result) == f"Result('custom', fooled, 'cat' to 'dog', edits=1, queries={result.queries})"
    assert len(pictures_in(attack(toy(weak_spot), grey(), label="dog")._repr_html_())) == 1


def test_a_map_shows_where_the_answer_flips():
    found = vulnerability_map(toy(weak_spot), grey())
    *_, flipped = pictures_in(found._repr_html_())
    assert np.argwhere(np.ptp(flipped, axis=2)).tolist() == [[3, 8]]
    assert repr(found) == "VulnerabilityMap('custom', 'cat', flips=1, tried=144 of 144)"


def test_names_stay_text():
    model = toy(weak_spot, labels=['"><script>a', "<script>b", "c"], name="<script>m")
    for shown in (attack(model, grey()), vulnerability_map(model, grey())):
        assert "<script" not in shown._repr_html_()
        assert "&lt;script&gt;b" in shown._repr_html_()


def test_the_example_notebook_runs_and_shows_pictures(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    cells = json.loads((APP_ROOT / "examples/notebook.ipynb").read_text(encoding="utf-8"))["cells"]
    names, shown = {}, []
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        assert cell["outputs"] == []
        for statement in ast.parse("".join(cell["source"])).body:
            if isinstance(statement, ast.Expr):
                shown.append(eval(ast.unparse(statement), names)._repr_html_())
            else:
                exec(ast.unparse(statement), names)
    assert all(pictures_in(html) for html in shown[:4])
    assert "<table" in shown[4]
    assert "Fooled: " in shown[0]
    assert "seeing only the label" in shown[2]
