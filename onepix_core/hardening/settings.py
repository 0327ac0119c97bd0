"""What the user chooses for a hardening."""

from typing import Annotated

from pydantic import Field

from onepix_core.attacks.settings import Seed
from onepix_core.search.checked_settings import CheckedSettings

Count = Annotated[int, Field(ge=1, le=10_000_000)]


class Settings(CheckedSettings):
    """As `harden` takes them."""

    minutes: Annotated[float, Field(gt=0, le=1_000_000)]
    steps: Count | None
    attacked: Annotated[int, Field(ge=6, le=10_000)] | None
    """Fewer than six could never show a gain that is beyond chance."""
    max_loss: Annotated[float, Field(ge=0, le=100, exclude=True)]
    """It only judges the result, so another value does not make another run."""
    certify: bool
    seed: Seed
