"""Score candidates on one image, by the cheapest exact route.

Every choice here follows from counts and never from a clock, so that a seed repeats exactly.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.models.classifier import Classifier
from onepix_core.scoring.devices import choose_device, forward_on
from onepix_core.scoring.edits import paint, with_edits
from onepix_core.scoring.gradient import lead_gradient
from onepix_core.scoring.program import Base, Program, program_for

SET_UP_FROM = 64
"""A smaller budget would not repay the few passes that recording and checking a model take."""
WINDOWS_FROM = 150e6
"""With fewer multiplications in a batch, keeping track of windows costs more than they save."""
WINDOWED_SHARE = 0.25
COVERED_SHARE = 0.15
"""Windows that start on more of the image than this soon cover all of it."""
PART_ACTIVATIONS = 3.3e6
"""Numbers in one layer of a plain batch. Beyond this they fall out of the processor's cache."""
PART_MULTIPLICATIONS = 70e9
"""About half a second on two cores, so that Stop is quick."""
WINDOWED_PARTS, FEW_WINDOWS = 8, 4
"""Few windows stay small until the maps are small too, so their batches can be this many times as long."""
REBASE_AFTER = 20
"""Moving the base costs about as much as this many more windows."""
CHECKED = 2
"""Of each image's first candidates on each fast route, this many also go through the untouched model."""
SAME_SCORE = 1e-3
Forward = Callable[[Pixels], Any]


class Scorer:
    _fast: Forward | None
    _windows: "_Windows | None"

    def __init__(self, model: Classifier, image: Pixels, size: int, budget: int, device: str = "auto") -> None:
        self._whole, self._guard, model = model, model.guard, model.guard.inner if model.guard else model
        self._model, self._image, self._size = model, image, size
        self._filtered: Callable[[Pixels], Pixels] = self._guard.before if self._guard else np.asarray
        self._checked: Counter[Forward] = Counter()
        self.run_plain()
        if (device := choose_device(device)) != "cpu" and model.network:
            self._fast, self._part = forward_on(model.network, device), 64
        elif budget >= SET_UP_FROM and (program := program_for(model)):
            cost = max(1, program.multiplications)
            self._fast = program.plain
            self._part = max(1, int(min(PART_ACTIVATIONS / program.largest_activation, PART_MULTIPLICATIONS / cost)))
            if program.windowed_multiplications >= WINDOWED_SHARE * cost:
                self._windows = _Windows(program, image, size, self._filtered)

    def run_plain(self) -> None:
        """From now on, every candidate goes through the untouched model."""
        self._fast, self._windows, self._part = None, None, self._model.batch

    @property
    def is_fast(self) -> bool:
        return self._fast is not None

    @property
    def batch(self) -> int:
        """How many one-edit candidates are scored in one go."""
        return self._part * (WINDOWED_PARTS if self._windows else 1)

    def __call__(self, candidates: Ints) -> Iterator[Floats]:
        """Logits for candidates (n, k, 5), in parts, so that a caller can stop between them."""
        fast, part = self._fast, self._part
        if self._windows and self._windows.save_work(candidates):
            differences = self._windows.follow(candidates)
            if differences * (self._size + 2) ** 2 <= COVERED_SHARE * self._image[..., 0].size:
                fast = self._windows.forward
                part = self.batch if differences <= FEW_WINDOWS else part
        for start in range(0, len(candidates), part):
            yield self._logits(fast, paint(self._image, candidates[start : start + part], self._size))

    def of_images(self, images: Pixels) -> Floats:
        """Logits for copies of the image that were changed in any way."""
        fast, part = self._fast, self._part
        if self._windows and (images != self._image).any(axis=3).sum() <= FEW_WINDOWS * len(images):
            fast, part = self._windows.forward, self.batch
        return np.concatenate([self._logits(fast, images[at : at + part]) for at in range(0, len(images), part)])

    def plain(self, edits: Ints) -> Floats:
        """The logits that decide success: of the untouched model, for one candidate (k, 5) alone."""
        logits: Floats = self._whole.logits(with_edits(self._image, edits, self._size)[None])[0]
        return logits

    def gradient(self, edits: Ints, leader: int, follower: int) -> Floats:
        assert self._model.network, "attack() refuses white-box optimizers for functions"
        with self._model.failing_clearly():
            return lead_gradient(self._model.network, with_edits(self._image, edits, self._size), leader, follower)

    def _logits(self, fast: Forward | None, images: Pixels) -> Floats:
        filtered = self._filtered(images)
        logits = self._checked_logits(fast, filtered) if fast and self.is_fast else None
        if logits is None:
            self.run_plain()
            logits = self._model.logits(filtered)
        return self._guard.after(images, logits) if self._guard else logits

    def _checked_logits(self, fast: Forward, images: Pixels) -> Floats | None:
        """None if this route fails on them, or differs from the untouched model."""
        try:
            logits = self._model.reader.checked_logits(fast(images), len(images))
        except Exception:  # if the fault is the model's own, the plain pass reports it
            return None
        sample = images[: CHECKED - self._checked[fast]]
        self._checked[fast] += len(sample)
        if len(sample) and not np.allclose(logits[: len(sample)], self._model.logits(sample), atol=SAME_SCORE):
            return None
        return logits


class _Windows:
    """Keeps a base image close to the candidates: the one with the edits that most candidates share."""

    def __init__(self, program: Program, image: Pixels, size: int, filtered: Callable[[Pixels], Pixels]) -> None:
        self.program, self._image, self._size, self._filtered = program, image, size, filtered
        self._shape = (image.shape[1], image.shape[0], 256, 256, 256)
        self._base: Base | None = None
        self._base_edits: Ints = np.empty(0, np.int64)
        self._wasted = 0

    def save_work(self, candidates: Ints) -> bool:
        """Alone, a candidate of several edits spends its time reading the weights, windows or not."""
        count, edits = len(candidates), int(candidates.shape[1])
        return (count > 1 or edits == 1) and count * self.program.multiplications >= WINDOWS_FROM

    def forward(self, images: Pixels) -> Any:
        if self._base is None:
            edits = np.stack(np.unravel_index(self._base_edits, self._shape), axis=-1)
            self._base = self.program.base(self._filtered(with_edits(self._image, edits, self._size)[None])[0])
        return self.program.around(self._base, images)

    def follow(self, candidates: Ints) -> float:
        """Move the base once staying has cost more than moving. Returns the mean edits away from it."""
        edits = np.ravel_multi_index(tuple(candidates.transpose(2, 0, 1)), self._shape)
        names, votes = np.unique(edits, return_counts=True)
        shared = names[votes > len(edits) / 2] if edits.shape[1] > 1 else names[:0]
        if not np.array_equal(shared, self._base_edits):
            self._wasted += max(0, _distance(edits, self._base_edits) - _distance(edits, shared))
            if self._base is None or self._wasted >= REBASE_AFTER:
                self._base, self._base_edits, self._wasted = None, shared, 0
        return _distance(edits, self._base_edits) / len(edits)


def _distance(edits: Ints, base: Ints) -> int:
    """The edits that the candidates add to the base or take from it, in all."""
    common = int((edits[..., None] == base).any(axis=1).sum())
    return edits.size + len(edits) * len(base) - 2 * common
