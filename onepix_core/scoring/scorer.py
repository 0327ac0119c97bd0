"""Score changed copies of one image, by the cheapest exact route.

Every choice here follows from counts and never from a clock, so that a seed repeats exactly.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from torch import Tensor

from onepix_core.arrays import Floats, Mask, Pixels, differences
from onepix_core.models.answers import SURE_MARGIN, Answers
from onepix_core.models.classifier import Classifier
from onepix_core.scoring.devices import choose_device, forward_on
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
"""Of each image's first copies on each fast route, this many also go through the untouched model, in case its
path depends on the data. That of onepix's own networks does not."""
SAME_SCORE = 1e-3
Route = Callable[[Pixels], Answers]


def gains_from_windows(model: Classifier) -> bool:
    """Whether a small change costs the model much less than a whole pass."""
    program = program_for(model.undefended)
    return bool(program and program.windowed_multiplications >= WINDOWED_SHARE * max(1, program.multiplications))


class Scorer:
    """Gives the model's answers for changed copies of `image`. `budget` is about how many there will be.

    Without `windows`, the copies are expected to differ from it all over.
    """

    _fast: Route | None
    _windows: "_Windows | None"

    def __init__(
        self, model: Classifier, image: Pixels, budget: int, device: str = "auto", *, windows: bool = True
    ) -> None:
        self.model, self.image = model, image
        self._checks = 0 if model.spec.source == "onepix" else CHECKED
        self._checked: Counter[Route] = Counter()
        self.run_plain()
        inner = model.undefended
        if (device := choose_device(device)) != "cpu" and inner.network:
            self._fast, self._part = partial(model.answers, forward=forward_on(inner.network, device)), 64
        elif budget >= SET_UP_FROM and (program := program_for(inner)):
            cost = max(1, program.multiplications)
            self._fast = partial(model.answers, forward=program.plain)
            self._part = max(1, int(min(PART_ACTIVATIONS / program.largest_activation, PART_MULTIPLICATIONS / cost)))
            if windows and gains_from_windows(model):
                self._windows = _Windows(model, program, image)

    def run_plain(self) -> None:
        """From now on, every image goes through the untouched model."""
        self._fast, self._windows, self._part = None, None, self.model.batch

    @property
    def is_fast(self) -> bool:
        return self._fast is not None

    @property
    def batch(self) -> int:
        """How many images with one small change are scored in one go."""
        return self._part * (WINDOWED_PARTS if self._windows else 1)

    def __call__(self, images: Pixels) -> Iterator[Answers]:
        """The answers for uint8 images (n, h, w, 3), in parts, so that a caller can stop between them."""
        route, part = self._fast, self._part
        if self._windows and (windows := self._windows.needed_for(images)) is not None:
            route, part = self._windows, self.batch if windows <= FEW_WINDOWS else part
        for start in range(0, len(images), part):
            yield self._answers(route, images[start : start + part])

    def settled(self, images: Pixels) -> Answers:
        """All the answers at once. Where rounding could change the top class, the untouched model decides."""
        answers = Answers.joined(self(images))
        runner_up, top = np.partition(answers.logits, -2, axis=1)[:, -2:].T
        if (close := top - runner_up < SURE_MARGIN).any():
            answers[close] = self.model.answers(images[close])
        return answers

    def gradients(self, images: Pixels, ahead: list[int], behind: list[int]) -> tuple[Answers, Floats]:
        assert self.model.network, "attack() refuses white-box optimizers for a model without gradients"
        with self.model.failing_clearly():
            return lead_gradient(self.model.network, images, ahead, behind)

    def _answers(self, route: Route | None, images: Pixels) -> Answers:
        """A fast route is given up if it fails, or differs from the untouched model."""
        if route and self.is_fast:
            with suppress(Exception):  # if the fault is the model's own, the plain pass reports it
                answers, sample = route(images), images[: self._checks - self._checked[route]]
                self._checked[route] += len(sample)
                fast = answers.logits[: len(sample)]
                if not len(sample) or np.allclose(fast, self.model.answers(sample).logits, atol=SAME_SCORE):
                    return answers
        self.run_plain()
        return self.model.answers(images)


class _Windows:
    """The route that recomputes only what differs from a base image, which has the changes that most images share."""

    def __init__(self, model: Classifier, program: Program, image: Pixels) -> None:
        self._model, self._program, self._image = model, program, image
        self._bases: list[Base] = []
        self._wasted = 0

    def needed_for(self, images: Pixels) -> int | None:
        """The windows that each image needs, judged by the first and the last. None if a whole pass is cheaper."""
        if len(images) * self._program.multiplications < WINDOWS_FROM:
            return None
        if len(images) > 1:
            self._follow(images)
        changed = max((differences(image, self._image) for image in (images[0], images[-1])), key=np.count_nonzero)
        windows = int(_top_left_corners(changed).sum())
        covered = (changed.sum() ** 0.5 + 2 * windows**0.5) ** 2  # as if each were a square, with a rim of one
        # A lone image's time goes on reading the weights, so only a single window saves any.
        lone = len(images) == 1 and windows > 1
        return None if lone or covered > COVERED_SHARE * changed.size else windows

    def __call__(self, images: Pixels) -> Answers:
        if not self._bases:
            self._model.answers(self._image[None], self._keep_as_base)  # so that it goes through any defence too
        return self._model.answers(images, self._around_nearest_base)

    def _keep_as_base(self, images: Pixels) -> Tensor:
        base, scores = self._program.base(images[0])
        self._bases.append(base)
        return scores

    def _around_nearest_base(self, images: Pixels) -> Tensor:
        """A defence may show the network several views of an image. One that has no base takes a whole pass."""
        changed = [differences(images[0], base.image).mean() for base in self._bases]
        if min(changed) > COVERED_SHARE:
            return self._program.plain(images)
        return self._program.around(self._bases[int(np.argmin(changed))], images)

    def _follow(self, images: Pixels) -> None:
        """Take the changes that most images share into the base, once leaving them out has cost more than that."""
        changed = differences(images[0], self._image)
        y, x = np.nonzero(changed)
        surplus = 2 * (images[:, y, x] == images[0, y, x]).all(axis=2).sum(axis=0) - len(images)
        if (shared := surplus > 0).any():
            self._wasted += surplus[shared & _top_left_corners(changed)[y, x]].sum()
            if not self._bases or self._wasted >= REBASE_AFTER:
                self._image, self._bases, self._wasted = self._image.copy(), [], 0
                self._image[y[shared], x[shared]] = images[0, y[shared], x[shared]]


def _top_left_corners(changed: Mask) -> Mask:
    """One pixel for each changed square."""
    corners = changed.copy()
    corners[1:] &= ~changed[:-1]
    corners[:, 1:] &= ~changed[:, :-1]
    return corners
