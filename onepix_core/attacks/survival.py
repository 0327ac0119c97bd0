"""Judge dots on the full-size photo: as a saved file, and after real handlings that no search has seen."""

import io
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat, takewhile

import numpy as np
from PIL import Image

from onepix_core.arrays import Pixels, differences
from onepix_core.attacks.result import Result
from onepix_core.attacks.upload import HANDLINGS, HandledCopy, Upload
from onepix_core.images.encoding import jpeg_bytes, thumbnail
from onepix_core.images.handling import Handling
from onepix_core.models.classifier import Classifier
from onepix_core.search.goal import Goal

MOST_HANDLINGS = 2 * HANDLINGS
"""A handling that is left out is replaced, until this many have been drawn."""
MOST_JUDGED = 3
"""If the smallest success of a search fails here, larger ones are judged, up to this many in all."""
PREVIEW_SIDE = 160


def judged(
    result: Result,
    model: Classifier,
    photo: Pixels,
    rng: np.random.Generator,
    on_progress: Callable[[], None] = lambda: None,
) -> Result:
    """`result` with its edits painted on `photo` (h, w, 3), and the model's answers for the file and its copies."""
    painted = result.threat.on_photo(photo, model.resize, result.edits)
    area = np.count_nonzero(differences(photo, painted)) / photo[..., 0].size
    seen = model.resize(np.asarray(Image.open(io.BytesIO(jpeg_bytes(painted)))))
    after = model.answer(seen)
    copies, left_out = survival(model, result.goal, photo, painted, fresh_handlings(photo.shape, rng), on_progress)
    upload = Upload(photo_size=photo.shape[:2], area=area, seen=seen, copies=copies, left_out=left_out)
    answers = {"after": after.logits, "alarms": (result.alarms[0], float(after.alarm))}
    result = result.model_copy(update=answers | {"upload": upload, "photo": painted})
    return result.model_copy(update={"found_at": (result.found_at or result.queries) if result.success else None})


def fresh_handlings(shape: tuple[int, ...], rng: np.random.Generator) -> list[Handling]:
    return [Handling.random(shape, rng) for _ in range(MOST_HANDLINGS)]


def survival(
    model: Classifier,
    goal: Goal,
    clean: Pixels,
    attacked: Pixels,
    handlings: Iterable[Handling],
    on_progress: Callable[[], None] = lambda: None,
) -> tuple[tuple[HandledCopy, ...], int]:
    """Send an attacked photo through `handlings` and the model's own resizing, until there are 20 copies.

    Args:
        clean, attacked: uint8 (h, w, 3), of one size.

    Returns:
        The copies, and how many handlings were left out because the clean photo fails them too.
    """
    photos = Image.fromarray(clean), Image.fromarray(attacked)
    copies: list[HandledCopy] = []
    left_out = 0
    with ThreadPoolExecutor(len(photos)) as threads:  # Pillow lets other threads run
        for handling in takewhile(lambda _: len(copies) < HANDLINGS, handlings):
            views = np.stack(list(threads.map(lambda photo, how: model.resize(how(photo)), photos, repeat(handling))))
            before, after = model.answers(views)
            on_progress()
            if before.classes != goal.true_class:
                left_out += 1
                continue
            copy = HandledCopy(
                handling=handling,
                answer=int(after.classes),
                confidence=after.confidences.max(),
                fooled=bool(goal.margins(after) > 0),
                picture=thumbnail(views[1], PREVIEW_SIDE),
            )
            copies.append(copy)
    return tuple(copies), left_out
