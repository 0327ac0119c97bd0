from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from onepix_core import OnepixError, attack, load_image
from onepix_core.images.gallery import find_sample
from onepix_core.reporting.comparisons import comparison_in_words, lead_in_words
from onepix_core.reporting.wording import listed
from onepix_core.studies import claims, statistics
from onepix_core.studies.plan import Plan, contestants
from onepix_core.studies.race import Lane, Race
from onepix_core.studies.saved import saved_study
from onepix_core.studies.study import Clean, Header, Row, Study
from tests.toys import constant, grey, paint_by_hand, toy, weak_spot


def make_study(outcomes, seeds=(0,)):
    """`outcomes` has a string for each optimizer, a letter an image: x is fooled, and only its first seed if s."""
    plan = Plan(
        models=[{"name": "m", "resize": {"size": (8, 8)}}],
        threats=[(1, 1)],
        optimizers={name: contestants()[name] for name in outcomes},
        budget=100,
        seeds=seeds,
    )
    same = {"model": "m", "answer": "a", "confidence": 1}
    images = range(len(next(iter(outcomes.values()))))
    clean = [
        Clean(image=str(n), digest="", true_class=0, label="a", labelled=True, lead=n, status="right", **same)
        for n in images
    ]
    study = Study(Header(plan=plan, clean=clean, skipped=[]))
    for cell in study.cells():
        letter = outcomes[cell.optimizer][int(cell.image)]
        won = letter == "x" or (letter == "s" and cell.seed == 0)
        outcome = {"success": won, "queries": 10 + int(cell.image) if won else 100, "margin": 1 if won else -1}
        study.rows.append(Row(**same | cell._asdict(), **outcome, seconds=1, edits=[]))
    return study


@given(st.integers(0, 30), st.integers(0, 30), st.integers(1, 5))
def test_the_paired_test_is_mcnemars(ahead, behind, both):
    study = make_study({"de": "x" * ahead + "." * behind + "x" * both, "ga": "." * ahead + "x" * (behind + both)})
    found = statistics.compare(statistics.grouped(study.rows, lambda row: row.optimizer), "de", "ga")
    assert (found.ahead, found.behind) == (ahead, behind)
    assert found.p == pytest.approx(binomtest(ahead, ahead + behind).pvalue if ahead + behind else 1)


def test_holms_correction():
    raw = [statistics.Comparison("a", "b", "fooled", None, 9, (1, 0), 9, 0, p) for p in (0.04, 0.01, 0.03, 0.005)]
    corrected = statistics.holm_corrected(raw)
    assert [each.p for each in corrected] == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert comparison_in_words(corrected[0], "beats").startswith("No clear difference")


def test_a_lead_names_whom_it_clearly_beats():
    rows = make_study({"de": "x" * 20, "ga": "x" * 19 + ".", "pso": "." * 20, "random": "." * 20}).rows
    order, pairs = statistics.ranking(statistics.grouped(rows, lambda row: row.optimizer))
    assert lead_in_words(order[0], pairs, "beats", str.upper).startswith(
        "“DE” beats “PSO” and “RANDOM”, by more than chance. The gap between “DE” and “GA” could be chance."
    )
    assert [listed("ABC"[:length]) for length in range(4)] == ["", "A", "A and B", "A, B and C"]


def test_seeds_do_not_pass_for_more_images():
    rows = make_study({"de": "xs.."}, seeds=(0, 1)).rows
    assert statistics.success_rate(rows).counted == "1.5 of 4"
    assert [(spent, rate.hits) for spent, rate in statistics.success_curve(rows, "queries")] == [
        (10, 1),
        (11, 1.5),
        (100, 1.5),
    ]


def test_a_study_cut_short_compares_only_finished_images():
    study = make_study({"de": "xxx", "ga": "..."})
    study.rows.pop()
    assert {row.image for row in study.finished_rows()} == {"0", "1"}


@pytest.mark.parametrize(
    ("ga", "de", "pso", "verdict"),
    [(20, 0, 5, "holds"), (10, 0, 25, "fails"), (12, 10, 11, "unclear"), (20, 0, 20, "holds-in-part")],
)
def test_a_claim_follows_the_rows(ga, de, pso, verdict):
    study = make_study({name: ("x" * wins).ljust(30, ".") for name, wins in {"ga": ga, "de": de, "pso": pso}.items()})
    assert claims.genetic_algorithm_wins(study, study_settings=False).verdicts["overall"] == verdict
    assert claims.genetic_algorithm_wins(study, study_settings=True).verdicts["overall"] == "untested"
    assert claims.resnet_and_vit_are_most_robust(study).verdicts["overall"] == "untested"


def test_the_claim_about_margins_can_go_either_way():
    patterns = ("x" * 15 + "." * 15, "." * 15 + "x" * 15, "x." * 15)
    verdicts = [
        claims.easy_images_have_small_margins(make_study({"de": each})).verdicts["overall"] for each in patterns
    ]
    assert verdicts == ["holds", "fails", "unclear"]


def test_racers_end_as_they_would_alone_and_share_a_clock():
    def new_race():
        return Race({name: Lane(contestants()[name]) for name in ("hotspot", "de", "sparse-rs", "pso")})

    race, model = new_race(), toy(weak_spot)
    race.run(model, grey(), Event(), budget=300)
    for name, lane in race.lanes.items():
        solo = attack(model, grey(), optimizer=name, budget=300)
        assert (lane.result.edits, lane.result.queries) == (solo.edits, solo.queries)

    race, gaps = new_race(), []

    def watch(images):
        gaps.append(np.ptp([lane.queries for lane in race.lanes.values()]))
        return constant(images)

    race.run(toy(watch), grey(), Event(), budget=300)
    assert 0 < max(gaps) <= 32
    with pytest.raises(OnepixError, match="does not fit"):
        new_race().run(model, grey(), Event(), size=99)


def test_the_saved_race_is_whole_and_its_rows_are_the_bundled_models_answers(cifar_cnn):
    study = saved_study("race")
    assert len(study.images) >= 200
    assert len(study.in_order()) == study.total
    for row in study.rows[::37]:
        sample = find_sample(row.image)
        attacked = paint_by_hand(load_image(sample.path), row.edits, row.size)[None]
        assert (cifar_cnn.labels[cifar_cnn.predict(attacked).argmax()] != sample.label) == row.success


def test_the_saved_architectures_are_compared_on_images_that_all_five_get_right():
    study = saved_study("architectures")
    rows = study.finished_rows()
    assert len(rows) == study.total == 5 * 3 * len(study.images)
    for row in rows:
        clean = study.clean[row.image, row.model]
        assert (clean.answer, row.success) == (clean.label, row.answer != clean.label)
