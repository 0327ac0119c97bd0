"""What the model sees of a photo with dots on it, once that photo has been handled."""

from dataclasses import replace

import numpy as np
from PIL import Image

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.images.handling import Handling
from onepix_core.images.resizing import Box, Resize
from onepix_core.search.threat import Threat

DETAIL, LEAST_SIDE = 2, 192
"""The search handles a small copy of the photo: twice as fine as the model's input, and at least this long."""


class HandledCopies:
    def __init__(self, photo: Pixels, resize: Resize, threat: Threat, rng: np.random.Generator) -> None:
        self._resize, self._threat, self._rng = replace(resize, scaler=None), threat, rng
        left, top, right, bottom = resize.box(photo.shape)
        inputs_a_pixel = max(resize.size[0] / (bottom - top), resize.size[1] / (right - left))
        scale = min(1, max(DETAIL * inputs_a_pixel, LEAST_SIDE / max(photo.shape[:2])))
        size = max(1, round(scale * photo.shape[1])), max(1, round(scale * photo.shape[0]))
        self._photo = np.asarray(Image.fromarray(photo).resize(size, Image.Resampling.BICUBIC, reducing_gap=2))

    def draw(self, count: int) -> list[Handling]:
        return [Handling.random(self._photo.shape, self._rng) for _ in range(count)]

    def views(self, edits: Ints, handlings: list[Handling]) -> Pixels:
        """(handlings, h, w, 3): the model's input for the photo with `edits` (k, 5), after each handling."""
        painted = Image.fromarray(self._threat.on_photo(self._photo, self._resize, edits))
        return np.stack([self._resize(handling(painted)) for handling in handlings])

    def unshifted(self, gradient: Floats, handling: Handling) -> Floats:
        """Move a gradient (h, w, 3) on a handled view back to where edits are placed. Blur and JPEG are ignored."""
        height, width = self._photo.shape[:2]
        copy = handling.size(width, height)
        size = self._resize.size[::-1]
        in_copy = _relative(self._resize.box((height, width)), handling.box(width, height), copy)
        in_view = _relative(in_copy, self._resize.box(copy[::-1]), size)
        move = size, Image.Transform.EXTENT, in_view, Image.Resampling.BILINEAR
        channels = (Image.fromarray(channel).transform(*move) for channel in gradient.transpose(2, 0, 1))
        return np.dstack([np.asarray(channel, np.float32) for channel in channels])


def _relative(box: Box, frame: Box, size: tuple[int, int]) -> Box:
    """Where `box` lies once `frame` has been cut out and resized to `size` (w, h)."""
    start, end = np.reshape(frame, (2, 2))
    left, top, right, bottom = ((np.reshape(box, (2, 2)) - start) * size / (end - start)).ravel().tolist()
    return left, top, right, bottom
