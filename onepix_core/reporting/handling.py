"""A robust attack's handlings in plain words."""

from onepix_core.attacks.upload import Upload
from onepix_core.images.handling import Handling
from onepix_core.reporting.wording import small_percent


def describe(handling: Handling) -> str:
    """As "JPEG 72, shrunk to 1,080 px"."""
    return f"JPEG {handling.quality}, shrunk to {handling.side:,} px"


def area_changed(upload: Upload) -> str:
    """As "0.21% of the photo"."""
    return f"{small_percent(upload.area)} of the photo"


def survivors(upload: Upload) -> str:
    """As "19 of 20 handled copies"."""
    return f"{upload.survived} of {len(upload.copies)} handled copies"
