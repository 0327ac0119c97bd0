"""The studies by pixels needed, and those that the pages open on."""

from statistics import median_low

import pytest

from onepix_core.reporting.claims import evidence
from onepix_core.reporting.headlines import architectures_headline
from onepix_core.studies import claims
from onepix_core.studies.saved import SAVED, saved_study
from onepix_core.studies.study import Study

PHOTOS = 20


def needing(pixels):
    """The saved study's first photos, with `pixels(model, rank of the clean margin)` edits; None is a failure."""
    saved = saved_study("architectures-fewest")
    header = saved.header.model_copy(update={"clean": saved.header.clean[: PHOTOS * len(saved.plan.models)]})
    rows, pattern = [], saved.rows[0]
    for model in saved.plan.models:
        own = sorted((each for each in header.clean if each.model == model.name), key=lambda each: each.lead)
        for rank, clean in enumerate(own):
            needed = pixels(model.name, rank)
            made = {"success": bool(needed), "edits": pattern.edits[:1] * (needed or 1)}
            rows.append(pattern.model_copy(update=made | {"image": clean.image, "model": model.name}))
    return Study(header, rows)


@pytest.mark.parametrize(("weaker", "verdict"), [(2, "holds"), (10, "unclear"), (50, "fails"), (None, "fails")])
def test_the_claim_on_architectures_goes_by_pixels_where_all_are_fooled(weaker, verdict):
    study = needing(lambda model, _: weaker if model in claims.CALLED_WEAKER else 10)
    assert claims.resnet_and_vit_are_most_robust(study).verdicts["overall"] == verdict


@pytest.mark.parametrize(("small", "large", "verdict"), [(2, 30, "holds"), (30, 2, "fails"), (5, 5, "unclear")])
def test_the_claim_on_margins_goes_by_pixels_too(small, large, verdict):
    claim = claims.easy_images_have_small_margins(needing(lambda _, rank: small if rank < PHOTOS / 2 else large))
    assert claim.verdicts["overall"] == verdict
    assert f"takes {small}.0 pixels, and the other half {large}.0" in next(evidence(claim))


def test_the_headline_sets_the_toughest_model_against_the_weakest():
    scale = {"resnet18": 1, "resnet50": 3}
    study = needing(lambda model, rank: scale.get(model, 2) * (rank + 1))
    few = median_low(range(1, PHOTOS + 1))
    words = f"ResNet-50 takes about 3 times as many pixels as ResNet-18: typically {3 * few} against {few}"
    assert architectures_headline(study) == words
    assert "ViT-B/16 held on most photos" in architectures_headline(needing(lambda m, _: None if "vit" in m else 4))


@pytest.mark.parametrize("name", SAVED)
def test_each_saved_study_is_the_one_that_the_script_would_run(name):
    study, wanted = saved_study(name), SAVED[name]
    assert (study.plan.threats, tuple(study.plan.optimizers)) == (wanted.threats, wanted.optimizers)
    assert (study.plan.budget, tuple(model.name for model in study.plan.models)) == (wanted.budget, wanted.models)
    assert {clean.image for clean in study.header.clean} == {each.name for each in wanted.collection.subjects}
    assert len(study.finished_rows()) == len(study.rows) > 0
