"""The user's images: which are held out, and what each one's class is."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from onepix_core.arrays import Ints, Pixels, Progress
from onepix_core.errors import OnepixError
from onepix_core.images.collection import Collection, Skipped, Subject
from onepix_core.images.datasets import TEST_FOLDERS, room_on_disk
from onepix_core.images.reading import load_image
from onepix_core.models.class_names import class_for_label
from onepix_core.models.classifier import Classifier

LEAST_IMAGES, LEAST_HELD_OUT, MOST_HELD_OUT = 50, 20, 2000
HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    """Each list is shuffled, by the images' names, so that any start of it is a fair sample."""

    training: list[Subject]
    held_out: list[Subject]
    own_test_folder: bool
    skipped: list[Skipped]

    @classmethod
    def of(cls, images: Collection) -> Self:
        """A test folder beside a train folder is held out. Otherwise a fifth is, of the labelled images if any are."""
        subjects = sorted(images.subjects, key=lambda subject: hashlib.sha256(subject.name.encode()).digest())
        if len(subjects) < LEAST_IMAGES:
            raise OnepixError(
                f"Hardening needs at least {LEAST_IMAGES} images, some to learn from and some to judge the result on, "
                f"and there are {len(subjects)}. A few thousand work far better."
            )
        tops = {subject: subject.name.partition("/")[0].lower() for subject in subjects}
        tested = [subject for subject in subjects if tops[subject] in TEST_FOLDERS]
        if "train" in tops.values() and len(tested) >= LEAST_HELD_OUT:
            training = [subject for subject in subjects if tops[subject] not in TEST_FOLDERS]
            return cls(training, tested, True, images.skipped)
        count = int(np.clip(HELD_OUT_SHARE * len(subjects), LEAST_HELD_OUT, MOST_HELD_OUT))
        held_out = dict.fromkeys(sorted(subjects, key=lambda subject: subject.label is None)[:count])
        return cls([subject for subject in subjects if subject not in held_out], list(held_out), False, images.skipped)


@dataclass(frozen=True)
class Examples:
    """Images at the model's input size. One without a label has the model's own answer as its class."""

    subjects: list[Subject]
    images: Pixels
    classes: Ints
    digests: list[bytes]
    skipped: list[Skipped]

    @classmethod
    def read(
        cls,
        subjects: Sequence[Subject],
        model: Classifier,
        apart_from: "Examples | None" = None,
        on_progress: Progress | None = None,
    ) -> Self:
        """Those that cannot be read or labelled are left out, as are copies of the images `apart_from`."""
        images, taken = room_on_disk(len(subjects), model.input_size), set(apart_from.digests if apart_from else ())
        kept: list[Subject] = []
        classes, digests, skipped = [], [], []
        for done, subject in enumerate(subjects, 1):
            try:
                image = model.resize(load_image(subject.path))
                given = None if subject.label is None else class_for_label(model, subject.label)
                if (digest := hashlib.sha256(image.tobytes()).digest()) in taken:
                    raise OnepixError("It is a copy of a held-out image.")
            except OnepixError as error:
                skipped.append(Skipped(subject.name, str(error)))
            else:
                images[len(kept)] = image
                kept.append(subject)
                classes.append(int(model.answer(image).classes) if given is None else given)
                digests.append(digest)
            if on_progress:
                on_progress(done, len(subjects))
        if len(kept) < len(subjects) / 2:
            name, reason = skipped[0]
            raise OnepixError(f"Most of the images cannot be used. The first, {name}: {reason}")
        return cls(kept, images[: len(kept)], np.array(classes, np.int64), digests, skipped)
