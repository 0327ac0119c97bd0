"""What the attacker may change. A threat alone turns edits into images, so that no two views can disagree."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeInt, PositiveInt

from onepix_core.arrays import Floats, Ints, Mask, Pixels
from onepix_core.errors import OnepixError
from onepix_core.images.resizing import Resize
from onepix_core.search.space import Space

MAX_PIXELS = 1000
EditCount = Annotated[int, Field(ge=1, le=MAX_PIXELS)]
Byte = Annotated[int, Field(ge=0, le=255)]


class Edit(NamedTuple):
    """A square of one colour, by its top left corner. A candidate is k of them, as an array (k, 5)."""

    x: NonNegativeInt
    y: NonNegativeInt
    r: Byte
    g: Byte
    b: Byte


class Threat(NamedTuple):
    """Up to `pixels` squares of side `size`, each of any one colour. Places and sizes are in the model's input."""

    pixels: EditCount
    size: PositiveInt
    robust: bool = False
    """The squares are dots on the photo itself, which is then handled at random before the model sees it."""
    grey: bool = False
    """The model sees no colour, so the edits have none."""

    @property
    def area(self) -> int:
        return self.pixels * self.size**2

    def canvas(self, photo: Pixels, resize: Resize) -> Pixels:
        """The picture that the edits are painted on: a copy of `photo` as the model sees it."""
        return resize(photo).copy()

    def space(self, shape: tuple[int, ...]) -> Space:
        """All the candidates on a canvas of `shape` (h, w)."""
        height, width = shape[:2]
        if self.size > min(height, width):
            raise OnepixError(
                f"A square of {self.size}×{self.size} does not fit in the model's {width}×{height} image."
            )
        return Space(height - self.size + 1, width - self.size + 1, self.pixels, self.size, self.grey)

    def allowed(self, candidates: Ints) -> Ints:
        """Candidates (..., 5) as they may be painted: a grey edit's level is its red."""
        return candidates[..., [0, 1, 2, 2, 2]] if self.grey else candidates

    def images(self, canvas: Pixels, candidates: Ints) -> Pixels:
        """(n, h, w, 3): a copy of `canvas` for each candidate in (n, k, 5). Of edits that overlap, the later shows."""
        painted = np.repeat(canvas[None], len(candidates), axis=0)
        copies, steps = np.arange(len(candidates))[:, None, None], np.arange(self.size)
        if self.size == 1:  # all at once, which NumPy does in order
            x, y, *_ = (rows := as_candidate(candidates)).T
            painted[copies.repeat(candidates.shape[1]), y, x] = rows[:, 2:]
            return painted
        for edits in candidates.transpose(1, 0, 2)[:, :, None, None]:
            painted[copies, edits[..., 1] + steps[:, None], edits[..., 0] + steps] = edits[..., 2:]
        return painted

    def image(self, canvas: Pixels, edits: ArrayLike) -> Pixels:
        """A copy of `canvas` with one candidate's edits (k, 5), of which there may be none."""
        painted: Pixels = self.images(canvas, as_candidate(edits)[None])[0]
        return painted

    def on_photo(self, photo: Pixels, resize: Resize, edits: ArrayLike) -> Pixels:
        """A copy of `photo` at its own size, with each of `edits` (k, 5) where `resize` will find it."""
        left, top, right, bottom = resize.box(photo.shape)
        scale = np.array([right - left, bottom - top]) / resize.size[::-1]
        rows, painted = as_candidate(edits), photo.copy()
        starts, ends = (np.rint((left, top) + scale * (rows[:, :2] + step)).astype(int) for step in (0, self.size))
        ends = np.maximum(ends, starts + 1)  # a photo may be coarser than the model's input
        for (x0, y0), (x1, y1), colour in zip(starts.clip(0), ends.clip(0), rows[:, 2:], strict=True):
            painted[y0:y1, x0:x1] = colour
        return painted

    def centres(self, edits: ArrayLike) -> Floats:
        """(k, 2): the (x, y) of the middle of each edit, from the canvas's top left corner."""
        return as_candidate(edits)[:, :2] + self.size / 2

    def covering(self, edits: ArrayLike, x: int, y: int) -> Mask:
        """(k,): which edits cover this pixel."""
        return np.asarray((abs(self.centres(edits) - (x + 0.5, y + 0.5)) < self.size / 2).all(axis=1))

    def __str__(self) -> str:
        squares = f"{'dot' if self.robust else 'square'}{{}} of {self.size}×{self.size}"
        what = "pixel{}" if self.size == 1 and not self.robust else squares
        return f"{self.pixels} {what.format('' if self.pixels == 1 else 's')}"


ONE_PIXEL = Threat(1, 1)


def dot_size(input_size: tuple[int, int]) -> int:
    """The side of a robust attack's dots: 4 at 224 px. A single pixel would be smeared away."""
    return max(2, round(min(input_size) / 56))


def as_candidate(edits: ArrayLike) -> Ints:
    return np.array(edits, np.int64).reshape(-1, len(Edit._fields))


def visible_edits(edits: ArrayLike) -> list[Edit]:
    """Of several edits at one place, only the last."""
    rows = [Edit(*row) for row in as_candidate(edits).tolist()]
    return [rows[index] for index in sorted({(edit.x, edit.y): index for index, edit in enumerate(rows)}.values())]


def count_visible(edits: ArrayLike) -> int:
    """How many of the edits are at different places."""
    return len(np.unique(as_candidate(edits)[:, :2] @ (1, 2**32)))
