"""The outcome of an attack, which is also the run file."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, PositiveInt, model_validator

from onepix_core.arrays import Pixels, differences
from onepix_core.attacks.display import ShownInNotebooks
from onepix_core.attacks.settings import Settings
from onepix_core.attacks.upload import NEEDED_SHARE, Upload
from onepix_core.files import parse_json
from onepix_core.models.answers import Answers, Gives
from onepix_core.search.goal import Goal, Outcome
from onepix_core.search.history import MAX_FRAMES, Frame
from onepix_core.search.objective import StopReason
from onepix_core.search.stored_arrays import Logits, Picture
from onepix_core.search.threat import MAX_PIXELS, Edit, Threat


class Result(BaseModel, ShownInNotebooks, frozen=True):
    """Everything that one attack did, and all that made it: the model, the picture and the settings as they ran.

    Example:
        `print(result.success, result.found_at, result.edits)`, and `Result.from_json(result.to_json())`
    """

    format: Literal["onepix-run"] = "onepix-run"
    version: Literal[3] = 3
    model: str
    labels: Annotated[tuple[str, ...], Field(repr=False, min_length=2)]
    gives: Gives = "scores"
    """What could be read from the model. With "top" or "label", some logits are stand-ins."""
    settings: Settings
    goal: Goal
    labelled: bool
    """Whether the true class was given, rather than taken from the model's clean answer."""
    original: Annotated[Picture, Field(repr=False)]
    """The picture that was edited: uint8 (h, w, 3) at the model's input size."""
    edits: Annotated[list[Edit], Field(max_length=MAX_PIXELS)]
    """The success, or else the closest attempt."""
    before: Annotated[Logits, Field(repr=False)]
    after: Annotated[Logits, Field(repr=False)]
    """Logits from a plain float32 pass of the untouched model over `image`."""
    alarms: tuple[FiniteFloat, FiniteFloat] = (0, 0)
    """Before and after; above 0 where a censor rejects the image."""
    queries: NonNegativeInt
    """All that were spent. Candidates are scored in batches, so a search ends some tries after its success."""
    found_at: PositiveInt | None
    """The try, from 1, that first met the goal; None without a success."""
    seconds: FiniteFloat
    stop_reason: StopReason
    frames: Annotated[tuple[Frame, ...], Field(repr=False, min_length=1, max_length=MAX_FRAMES)]
    upload: Annotated[Upload | None, Field(repr=False)] = None
    """How a robust attack was judged."""
    photo: Annotated[Picture | None, Field(repr=False, exclude=True)] = None
    """A robust attack's photo with its dots, uint8 (h, w, 3) at its own size. A run file does not hold it."""

    @property
    def image(self) -> Pixels:
        """The model's input after the attack: `original` with the edits, or its view of a robust attack's file."""
        return self.upload.seen if self.upload else self.threat.image(self.original, self.edits)

    @property
    def survival(self) -> float | None:
        """Of a robust attack, the share of fresh handlings that still fool the model."""
        return self.upload.survival if self.upload else None

    @property
    def threat(self) -> Threat:
        return self.settings.threat

    @property
    def clean(self) -> Answers:
        return Answers.of(self.before, self.alarms[0], self.gives)

    @property
    def attacked(self) -> Answers:
        return Answers.of(self.after, self.alarms[1], self.gives)

    @property
    def already_wrong(self) -> bool:
        return self.stop_reason == "already-wrong"

    @property
    def margin(self) -> float:
        return float(self.goal.margins(self.attacked))

    @property
    def success(self) -> bool:
        """Whether the goal was met: with a target, that very class; if robust, on 90% of handled copies too."""
        return self.outcome == "fooled"

    @property
    def outcome(self) -> Outcome:
        outcome = "already-wrong" if self.already_wrong else self.goal.outcome(self.attacked)
        return "fragile" if outcome == "fooled" and self.upload and self.upload.survival < NEEDED_SHARE else outcome

    @property
    def changed_pixels(self) -> int:
        """Counted in the model's input. `upload.area` is the share of a photo."""
        return int(differences(self.threat.image(self.original, self.edits), self.original).sum())

    def __repr__(self) -> str:
        answers = " to ".join(repr(answer.label(self.labels)) for answer in (self.clean, self.attacked))
        return f"Result({self.model!r}, {self.outcome}, {answers}, edits={len(self.edits)}, queries={self.queries})"

    __str__ = __repr__

    def to_json(self) -> str:
        return self.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return parse_json(cls, text, "This file", "a run saved by onepix")

    @model_validator(mode="before")
    @classmethod
    def _from_earlier_versions(cls, stored: Any) -> Any:
        """Version 2 lacks only fields with defaults. In version 1, a success's first frame stands for `found_at`."""
        if not isinstance(stored, dict) or stored.get("version") not in (1, 2):
            return stored
        if stored["version"] == 2:
            return stored | {"version": 3}
        run = cls.model_validate(stored | {"version": 3, "found_at": None})
        if dict(stored["goal"]).get("alarm") is not None:
            run = _without_alarm_class(run)
        found_at = next((frame.queries for frame in run.frames if frame.best > 0), run.queries)
        return dict(run) | {"found_at": found_at if run.success else None}

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        classes = [self.goal.true_class, self.goal.target or 0]
        classes += [index for frame in self.frames for index, _ in frame.bars]
        classes += [copy.answer for copy in self.upload.copies] if self.upload else []
        if not len(self.before) == len(self.after) == len(self.labels) > max(classes):
            raise ValueError("the classes do not match the labels")
        height, width = np.array(self.original.shape[:2]) - self.settings.size
        if len(self.edits) > self.threat.pixels or any(e.x > width or e.y > height for e in self.edits):
            raise ValueError("the edits do not fit the image")
        if self.upload and (not self.settings.robust or self.upload.seen.shape != self.original.shape):
            raise ValueError("the upload does not belong to this attack")
        return self


def _without_alarm_class(run: Result) -> Result:
    """In version 1 a censor added a last class, whose logit was the highest for a rejected image."""
    last = len(run.labels) - 1

    def mended(frame: Frame) -> Frame:
        bars = dict(frame.bars)
        alarm = bars.pop(last, 0)
        rest = max(1 - alarm, sum(bars.values())) or 1
        shares = tuple((index, share / rest) for index, share in bars.items())
        return frame.model_copy(update={"bars": shares, "rejected": alarm > max(bars.values(), default=0)})

    alarms = tuple(max(0.0, logits[-1] - logits[:-1].max()) for logits in (run.before, run.after))
    kept = {name: getattr(run, name)[:-1] for name in ("labels", "before", "after")}
    return run.model_copy(update=kept | {"alarms": alarms, "frames": tuple(map(mended, run.frames))})
