"""What became of a robust attack's photo when it was saved, and then handled as uploads are."""

from typing import Annotated

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from onepix_core.images.handling import Handling
from onepix_core.search.stored_arrays import Picture, Preview

HANDLINGS = 20
NEEDED_SHARE = 0.9
Share = Annotated[float, Field(ge=0, le=1)]


class HandledCopy(BaseModel, frozen=True):
    handling: Handling
    answer: Annotated[int, Field(ge=-1)]
    """The model's top class, or -1 if a censor rejects the copy."""
    confidence: Share
    fooled: bool
    picture: Annotated[Preview, Field(repr=False)]
    """What the model saw, shrunk for looking at."""


class Upload(BaseModel, frozen=True):
    photo_size: tuple[PositiveInt, PositiveInt]
    """(h, w)."""
    area: Share
    """The share of the photo's pixels that were changed."""
    seen: Annotated[Picture, Field(repr=False)]
    """The model's input for the saved JPEG."""
    copies: Annotated[tuple[HandledCopy, ...], Field(repr=False, max_length=HANDLINGS)]
    left_out: NonNegativeInt
    """Handlings that make the model wrong about the clean photo too, and so prove nothing."""

    @property
    def survived(self) -> int:
        return sum(copy.fooled for copy in self.copies)

    @property
    def survival(self) -> float:
        return self.survived / max(1, len(self.copies))
