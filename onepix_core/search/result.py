"""The outcome of an attack, which is also the run file."""

from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, PositiveInt, model_validator

from onepix_core.arrays import Pixels
from onepix_core.scoring.edits import with_edits
from onepix_core.search.goal import Goal, Outcome
from onepix_core.search.history import MAX_FRAMES, Frame
from onepix_core.search.objective import StopReason
from onepix_core.search.settings import Settings
from onepix_core.search.space import MAX_PIXELS
from onepix_core.search.stored_arrays import Logits, Picture
from onepix_core.stored_json import parse_json

Byte = Annotated[int, Field(ge=0, le=255)]


class Edit(NamedTuple):
    x: NonNegativeInt
    y: NonNegativeInt
    r: Byte
    g: Byte
    b: Byte


class Result(BaseModel, frozen=True):
    format: Literal["onepix-run"] = "onepix-run"
    version: Literal[2] = 2
    model: str
    labels: Annotated[tuple[str, ...], Field(repr=False, min_length=2)]
    settings: Settings
    goal: Goal
    labelled: bool
    """Whether the true class was given, rather than taken from the model's clean answer."""
    original: Annotated[Picture, Field(repr=False)]
    edits: Annotated[list[Edit], Field(max_length=MAX_PIXELS)]
    """The success, or else the closest attempt."""
    before: Annotated[Logits, Field(repr=False)]
    after: Annotated[Logits, Field(repr=False)]
    """Logits from a plain float32 pass of the untouched model over `image`."""
    queries: NonNegativeInt
    """All that were spent. Candidates are scored in batches, so a search ends some tries after its success."""
    found_at: PositiveInt | None
    """The try, from 1, that first met the goal; None without a success."""
    seconds: FiniteFloat
    stop_reason: StopReason
    frames: Annotated[tuple[Frame, ...], Field(repr=False, min_length=1, max_length=MAX_FRAMES)]

    @cached_property
    def image(self) -> Pixels:
        return with_edits(self.original, self.edits, self.settings.size)

    @property
    def already_wrong(self) -> bool:
        return self.stop_reason == "already-wrong"

    @property
    def margin(self) -> float:
        return float(self.goal.margins(self.after))

    @property
    def success(self) -> bool:
        """Whether the goal was met: with a target, that very class."""
        return self.outcome == "fooled"

    @property
    def outcome(self) -> Outcome:
        return "already-wrong" if self.already_wrong else self.goal.outcome(self.after)

    @property
    def changed_pixels(self) -> int:
        return int((self.image != self.original).any(axis=2).sum())

    def to_json(self) -> str:
        return self.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return parse_json(cls, text, "This file", "a run saved by onepix")

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, stored: Any) -> Any:
        """It counted tries to the end of a batch only, so the first frame with a success stands in for `found_at`."""
        if not isinstance(stored, dict) or stored.get("version") != 1:
            return stored
        run = cls.model_validate(stored | {"version": 2, "found_at": None})
        found_at = next((frame.queries for frame in run.frames if frame.best > 0), run.queries)
        return dict(run) | {"found_at": found_at if run.success else None}

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        classes = [self.goal.true_class, self.goal.target or 0]
        classes += [index for frame in self.frames for index, _ in frame.bars]
        if not len(self.before) == len(self.after) == len(self.labels) > max(classes):
            raise ValueError("the classes do not match the labels")
        height, width = np.array(self.original.shape[:2]) - self.settings.size
        if len(self.edits) > self.settings.pixels or any(e.x > width or e.y > height for e in self.edits):
            raise ValueError("the edits do not fit the image")
        return self
