"""The home page's five steps. Every figure in them comes from a recorded run or a saved study."""

from functools import cache
from typing import NamedTuple

import numpy as np

from onepix_core.attacks.examples import opening_run, photo_story
from onepix_core.images.encoding import jpeg_uri, png_uri
from onepix_core.images.masks import SINGLES
from onepix_core.models.registry import CERTIFIED_MODEL, DEFAULT_MODEL, HARDENED_MODEL
from onepix_core.reporting.marks import rings
from onepix_core.reporting.names import model_title
from onepix_core.reporting.proof import mask_picture
from onepix_core.reporting.wording import count
from onepix_core.search.threat import ONE_PIXEL, Threat
from onepix_core.studies.lab.attackers import SQUARES
from onepix_core.studies.rates import Rate
from onepix_core.studies.saved import saved_lab, saved_study
from onepix_core.studies.statistics import cost_of_half, grouped, success_rate
from onepix_core.training.noise import with_pixels
from onepix_core.ui.home.photo import clean_and_dotted


class Step(NamedTuple):
    title: str
    words: str
    picture_uri: str
    rings: str = ""


@cache
def steps() -> tuple[Step, ...]:
    return _toy(), _real_models(), _uploads(), _training(), _proof()


def _toy() -> Step:
    run = opening_run()
    before, after = (answer.label(run.labels) for answer in (run.clean, run.attacked))
    height, width, _ = run.image.shape
    return Step(
        "One pixel fools a toy",
        f"A small model names this picture “{before}”. Recolour 1 of its {height * width:,} pixels, and it says "
        f"“{after}”.",
        png_uri(run.image),
        rings(run.threat.centres(run.edits), run.image.shape),
    )


def _real_models() -> Step:
    told, study = photo_story(), saved_study("architectures-fewest")
    row = next(row for row in study.rows if (row.model, row.image) == (told.model, told.sample))
    medians = [cost_of_half(rows, "pixels") or 0 for rows in grouped(study.rows, lambda row: row.model).values()]
    picture = row.threat.image(told.resize(clean_and_dotted()[0]), row.edits)
    return Step(
        "Real models fall to a few",
        f"{count(len(row.edits), 'pixel')} of {picture[..., 0].size:,} make {model_title(told.model)} say "
        f"“{row.answer}”. A typical photo takes {min(medians)} to {max(medians)}, depending on the model.",
        jpeg_uri(picture),
        rings(row.threat.centres(row.edits), picture.shape),
    )


def _uploads() -> Step:
    told = photo_story()
    return Step(
        "Dots survive an upload",
        f"Sending a photo wipes out single pixels, but not these {count(len(told.edits), 'dot')}. They fooled the "
        f"model in {told.survived} of {told.copies} shrunk and compressed copies.",
        jpeg_uri(told.resize(clean_and_dotted()[1])),
    )


def _training() -> Step:
    plain, hardened = (_fooled(name, ONE_PIXEL).percent for name in (DEFAULT_MODEL, HARDENED_MODEL))
    return Step(
        "Training helps",
        f"Trained on speckled pictures, the toy falls to one pixel on {hardened} of pictures, not {plain}. "
        f"Three small squares still fool it on {_fooled(HARDENED_MODEL, SQUARES).percent}.",
        png_uri(with_pixels(opening_run().original[None], np.random.default_rng(0))[0]),
    )


def _proof() -> Step:
    proved = saved_study("proof").proved(CERTIFIED_MODEL)
    return Step(
        "One pixel can be proved harmless",
        "Masks hide each pixel in turn. If the answer never changes, no single pixel can change it. That is proved "
        f"for {proved.counted} pictures.",
        png_uri(mask_picture(opening_run().original, SINGLES[0])),
    )


def _fooled(name: str, threat: Threat) -> Rate:
    return next(model for model in saved_lab("defences").models if model.name == name).fooled(threat)


@cache
def failures() -> list[tuple[str, str, Rate]]:
    """(what was attacked, with what, how often the attack failed)."""
    photos = saved_study("architectures")
    small = [("The small model", DEFAULT_MODEL), ("The same, hardened", HARDENED_MODEL)]
    fooled = [(title, str(threat), _fooled(name, threat)) for title, name in small for threat in (ONE_PIXEL, SQUARES)]
    for threat in (photos.plan.threats[0], photos.plan.threats[-1]):
        rate = success_rate(row for row in photos.rows if row.threat == threat)
        fooled.append((f"{len(photos.plan.models)} large models, averaged", str(threat), rate))
    return [(title, threat, Rate(rate.total - rate.hits, rate.total)) for title, threat, rate in fooled]
