"""The arithmetic behind the published comparisons."""

from types import SimpleNamespace

import pytest

from benchmarks import runs
from benchmarks.attackers import Attempt, Task, measure, shared_seconds
from tests.toys import grey, paint_by_hand, toy, weak_spot


def rows(*found_ats):
    return [{"found_at": found_at} for found_at in found_ats]


def test_a_claimed_success_counts_only_if_it_fools_the_model_within_the_pixel_limit():
    fooling, harmless = (8, 3, 255, 0, 0), (0, 0, 0, 0, 0)
    claims = [paint_by_hand(grey(), edits, 1) for edits in ([fooling], [harmless], [fooling, harmless])]
    boaster = SimpleNamespace(attempts=lambda _: [Attempt(image, 7, 12, 0.1) for image in claims])
    task = Task(toy(weak_spot), [(grey(), 0)] * 3, pixels=1, budget=12)
    assert [row["found_at"] for row in measure(boaster, task)] == [7, None, None]


def test_a_match_is_the_least_budget_whose_own_run_fools_as_many():
    ours, theirs = rows(30, None, 5, 90, 400), rows(800, 900, None, None, None)
    assert runs.match(ours, theirs, lambda _: rows(5, 30))["budget"] == 30
    assert runs.match(ours, theirs, lambda budget: rows(5, 90 if budget >= 90 else None))["budget"] == 90
    assert runs.match(rows(5, None), theirs, lambda _: rows(5, None)) is None


def test_a_batched_run_is_shared_among_the_images_in_each_pass():
    # The clean pass, a query of both images, two of the second alone, and the last check.
    passes = [(12, 2), (16, 2), (19, 1), (24, 1), (26, 2)]
    assert shared_seconds(10, passes, [1, 3]) == pytest.approx([1 + 2 + 1, 1 + 2 + 3 + 5 + 1])


def test_kept_work_is_not_done_again(tmp_path):
    runs.Kept(tmp_path / "case.json").get("peer", rows, 4)
    assert runs.Kept(tmp_path / "case.json").get("peer", rows, 9) == rows(4)
