"""The home page's words and pictures. Every figure in them comes from a recorded run or a saved study."""

from collections.abc import Sequence
from functools import cache
from html import escape

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.attacks.examples import opening_run, story
from onepix_core.images.encoding import png_uri
from onepix_core.models.answers import Answers
from onepix_core.models.registry import DEFAULT_MODEL, HARDENED_MODEL
from onepix_core.reporting.marks import rings
from onepix_core.reporting.wording import count, percent
from onepix_core.search.threat import ONE_PIXEL
from onepix_core.studies.lab.attackers import SQUARES
from onepix_core.studies.lab.results import LabModel
from onepix_core.studies.rates import Rate
from onepix_core.studies.saved import saved_lab, saved_study
from onepix_core.studies.statistics import success_rate
from onepix_core.ui.parts.markup import ringed_figure

QUESTIONS = {
    "Does this work on my phone’s face unlock?": (
        "Not like this. The attack needs to edit the file that the model receives, and to see the "
        "model’s scores hundreds of times. A phone offers neither, and it locks after a few failures. We have not "
        "tested one."
    ),
    "Could a speck of dirt make a self-driving car miss a sign?": (
        "Nothing here shows that. These pixels were chosen for one exact picture, and random ones seldom do anything: "
        "try Accidents on the Inspect page. Researchers have fooled sign readers with stickers, which is a different "
        "and much larger change."
    ),
    "Then where is it a real risk?": (
        "Where someone can send files to a model and study its answers, as with a filter for uploads or a check of "
        "documents. Shrinking a picture usually undoes single pixels, but not dots that were chosen to survive it. "
        "An engineer can measure it for such a model with `onepix audit`."
    ),
    "Why is a person not fooled?": (
        "You see an object, and one dot does not change that. The model adds up many small local clues, and it never "
        "met such a dot in training, so nothing taught it to ignore one."
    ),
    "Is a model that was not fooled safe?": (
        "No. It means that one search found nothing. More pixels, more tries or another kind of attack may work, as "
        "the Defences page shows for every defence that we built."
    ),
}


def _defence(name: str) -> LabModel:
    return next(model for model in saved_lab("defences").models if model.name == name)


@cache
def steps_html() -> str:
    run, told = opening_run(), story()
    shape, hardened = run.original.shape, told.hardened
    area = f"{shape[0] * shape[1]:,}"

    def answer(said: Answers) -> str:
        return f"“{said.label(run.labels)}” ({percent(said.confidences.max())})"

    tried = run.threat.image(run.original, np.concatenate([frame.dots for frame in run.frames]))
    plain, better = (_defence(name).fooled(ONE_PIXEL).percent for name in (DEFAULT_MODEL, HARDENED_MODEL))
    steps: tuple[tuple[str, str, Pixels, Sequence[Sequence[int]]], ...] = (
        (
            "The model is sure",
            f"A program has learned to name pictures. It calls this one {answer(run.clean)}.",
            run.original,
            [],
        ),
        (
            "One pixel changes",
            f"A pixel is one dot of the picture. Recolour 1 of the {area}, and it says {answer(run.attacked)}.",
            run.image,
            run.edits,
        ),
        (
            "How the search found it",
            f"It tried a dot, read the answer, and tried more near the best. "
            f"That took {count(run.found_at or run.queries, 'try', 'tries')}: watch it here.",
            tried,
            [],
        ),
        (
            "Why it works",
            f"The model leans on a few spots, shown bright. Here {told.flips} of the {area} can tip its answer.",
            told.weak_spots,
            [],
        ),
        (
            "What helps",
            f"Training on speckled pictures. That model says {answer(hardened.attacked)} here, "
            f"and one pixel fools it on {better} of pictures, not {plain}.",
            hardened.image,
            hardened.edits,
        ),
    )
    items = "".join(
        f"<li>{ringed_figure(png_uri(picture), title, '', rings(run.threat.centres(edits), shape))}"
        f"<p><b>{number}. {title}</b>{escape(words)}</p></li>"
        for number, (title, words, picture, edits) in enumerate(steps, 1)
    )
    return f'<ol class="saliency steps">{items}</ol>'


@cache
def failures() -> list[tuple[str, str, Rate]]:
    """(what was attacked, with what, how often the attack failed)."""
    photos = saved_study("architectures")
    small = [("The small model", DEFAULT_MODEL), ("The same, hardened", HARDENED_MODEL)]
    fooled = [
        (title, str(threat), _defence(name).fooled(threat)) for title, name in small for threat in (ONE_PIXEL, SQUARES)
    ]
    for threat in (photos.plan.threats[0], photos.plan.threats[-1]):
        rate = success_rate(row for row in photos.rows if row.threat == threat)
        fooled.append((f"{len(photos.plan.models)} large models, averaged", str(threat), rate))
    return [(title, threat, Rate(rate.total - rate.hits, rate.total)) for title, threat, rate in fooled]
