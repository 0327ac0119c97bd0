"""Suggested attacks, one a model. They were picked because they succeed; scripts/make_examples.py says how."""

from functools import cache
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from onepix_core.attacks.result import Result
from onepix_core.images.handling import Handling
from onepix_core.images.resizing import Resize
from onepix_core.paths import ASSETS
from onepix_core.search.threat import Edit

EXAMPLES_FILE = ASSETS / "examples.json"
OPENING_RUN_FILE = ASSETS / "opening-run.json"
PHOTO_STORY_FILE = ASSETS / "photo-story.json"


class Example(BaseModel, frozen=True):
    sample: str
    optimizer: str
    pixels: int | Literal["auto"]
    size: int
    budget: int
    seed: int


class PhotoStory(BaseModel, frozen=True):
    """A robust attack on a gallery photo, with enough to paint it again without loading the model."""

    model: str
    sample: str
    resize: Resize
    size: int
    edits: list[Edit]
    message: Handling
    """Of the handlings that judged it, the one with the lowest JPEG quality."""
    answers: tuple[tuple[str, float], ...]
    """(label, confidence) for the clean photo, the saved file and the message."""
    survived: int
    copies: int


EXAMPLE_TABLE = TypeAdapter(dict[str, Example])


@cache
def examples() -> dict[str, Example]:
    return EXAMPLE_TABLE.validate_json(EXAMPLES_FILE.read_bytes())


@cache
def opening_run() -> Result:
    return Result.from_json(OPENING_RUN_FILE.read_bytes())


@cache
def photo_story() -> PhotoStory:
    return PhotoStory.model_validate_json(PHOTO_STORY_FILE.read_bytes())
