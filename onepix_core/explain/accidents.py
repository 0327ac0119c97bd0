"""Pixels that go wrong by chance, and how often that alone changes a model's answer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from onepix_core.arrays import Ints, Pixels, Progress
from onepix_core.images.reading import ImageLike, as_image
from onepix_core.models.classifier import Classifier
from onepix_core.scoring.scorer import Scorer

TRIALS_PIXELS = 48 * 224 * 224
TRIALS_RANGE = (48, 400)
SPECK_RADIUS = 0.025
"""As a share of the image's side, since dust sits on the lens and not on the sensor."""


@dataclass(frozen=True)
class Accident:
    title: str
    unit: str
    cause: str
    strengths: tuple[int, ...]
    happen: Callable[[Pixels, int, np.random.Generator], None]
    """Spoils an image (h, w, 3), or a grey one (h, w, 1), in place, that many times."""


def _pick(available: int, count: int, rng: np.random.Generator) -> Ints:
    return rng.choice(available, min(count, available), replace=False)


def _dead(image: Pixels, count: int, rng: np.random.Generator) -> None:
    pixels = image.reshape(-1, image.shape[2])
    pixels[_pick(len(pixels), count, rng)] = 0


def _hot(image: Pixels, count: int, rng: np.random.Generator) -> None:
    pixels = image.reshape(-1, channels := image.shape[2])
    places = _pick(len(pixels), count, rng)
    stuck = 255 * np.vstack([np.eye(channels), np.ones(channels)]).astype(np.uint8)  # one channel, or all
    pixels[places] |= stuck[rng.integers(0, len(stuck), len(places))]


def _bit_errors(image: Pixels, count: int, rng: np.random.Generator) -> None:
    byte, bit = np.divmod(_pick(image.size * 8, count, rng), 8)
    np.bitwise_xor.at(image.reshape(-1), byte, (1 << bit).astype(np.uint8))


def _dust(image: Pixels, count: int, rng: np.random.Generator) -> None:
    sides: tuple[int, ...] = image.shape[:2]
    light = np.ones(sides)
    for _ in range(count):
        radius = SPECK_RADIUS * min(sides) * rng.uniform(0.5, 1.5)
        down, across = (np.exp(-0.5 * ((np.arange(side) - rng.uniform(0, side)) / radius) ** 2) for side in sides)
        light *= 1 - 0.7 * np.outer(down, across)
    np.copyto(image, np.rint(image * light[..., None]), casting="unsafe")


_COUNTS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000)
ACCIDENTS = {
    "dead": Accident("Dead pixels", "Pixels", "A sensor cell fails and stays black.", _COUNTS, _dead),
    "hot": Accident("Hot pixels", "Pixels", "A sensor cell sticks at full brightness.", _COUNTS, _hot),
    "bits": Accident(
        "Transmission errors", "Flipped bits", "Bits flip on a noisy link.", (*_COUNTS, 3000, 10_000), _bit_errors
    ),
    "dust": Accident("Dust on the lens", "Specks", "Specks cast soft, dark shadows.", _COUNTS[:8], _dust),
}


def count_accidents(
    model: Classifier,
    image: ImageLike,
    kind: str,
    strength: int,
    *,
    seed: int = 0,
    on_progress: Progress | None = None,
) -> tuple[int, int, Pixels]:
    """(random accidents that change the model's clean answer, all that were tried, the first one's picture)."""
    image, rng = model.resize(as_image(image)), np.random.default_rng([seed, list(ACCIDENTS).index(kind)])
    trials = int(np.clip(TRIALS_PIXELS // (image.size // 3), *TRIALS_RANGE))
    spoiled = np.repeat(image[None, ..., : model.spec.channels], trials, axis=0)
    for copy in spoiled:
        ACCIDENTS[kind].happen(copy, strength, rng)
    spoiled = spoiled.repeat(3 // model.spec.channels, axis=3)
    clean, scorer, changed = model.answer(image).classes, Scorer(model, image, len(ACCIDENTS) * trials), 0
    for done, part in enumerate(parts := np.array_split(spoiled, 6), 1):
        changed += int((scorer.settled(part).classes != clean).sum())
        if on_progress:
            on_progress(done, len(parts))
    return changed, trials, spoiled[0].copy()
