"""Models whose weak spots are known by construction."""

import csv

import numpy as np

from onepix_core import Classifier
from onepix_core.images.encoding import png_bytes

LABELS = ["cat", "dog", "frog"]
SIDE = 12
COLOURS = {"blue": (30, 30, 200), "red": (200, 30, 30)}


def grey(height=SIDE, width=SIDE):
    return np.full((height, width, 3), 100, np.uint8)


def toy(function, size=SIDE, labels=LABELS, **options):
    return Classifier.from_function(function, input_size=size, labels=labels, **options)


def spied(function, size=SIDE, **options):
    """A toy and its spy, which has forgotten the probes that every model meets once."""
    model = toy(spy := Spy(function), size, **options)
    model.check()
    spy.seen.clear()
    return model, spy


def scores(cat, dog, frog=-5.0):
    return np.stack(np.broadcast_arrays(cat, dog, frog), axis=1).astype(float)


def weak_spot(images, x=8, y=3):
    """Dog rises with red near (x, y), and wins only for strong red at exactly that pixel."""
    rows, columns = np.indices(images.shape[1:3])
    weights = np.exp(-np.hypot(columns - x, rows - y) / 2.5)
    redness = ((images[..., 0] - 100.0) / 155 * weights).max(axis=(1, 2))
    return scores(3.0, 4 * redness)


def needs_three(images):
    return scores(2.5, (images != 100).any(axis=3).sum(axis=(1, 2)))


def constant(images):
    return scores(np.full(len(images), 4.0), 1.0)


class Spy:
    def __init__(self, function):
        self.function, self.seen = function, []

    def __call__(self, images):
        self.seen.extend(images.copy())
        return self.function(images)


def paint_by_hand(image, edits, size):
    painted = image.copy()
    for x, y, *colour in edits:
        painted[y : y + size, x : x + size] = colour
    return painted


def write_images(folder, pictures):
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(picture if isinstance(picture, bytes) else png_bytes(picture))
    return folder


def coloured_folders(folder, count):
    rng = np.random.default_rng(0)
    for label, colour in COLOURS.items():
        pictures = (rng.integers(-30, 30, (count, 40, 48, 3)) + colour).astype(np.uint8)
        write_images(
            folder / label, {f"{index}.PNG": each for index, each in enumerate(pictures)} | {"Thumbs.db": b"x"}
        )
    return folder


def read_table(file):
    with file.open(encoding="utf-8", newline="") as text:
        return list(csv.DictReader(text))
