"""The next attack to try when a model holds."""

from onepix_core.attacks.result import Result
from onepix_core.search.threat import Threat

PIXEL_STEPS = (3, 10, 30, 100)
LARGE_IMAGE_SIDE = 100


def stronger(result: Result) -> Threat | None:
    """The threat to try after a failed attack: more edits, and on a large image squares. None if there is none."""
    if result.success or result.already_wrong:
        return None
    large = min(result.original.shape[:2]) >= LARGE_IMAGE_SIDE
    size = max(result.settings.size, 3 if large else 1)
    return next((Threat(pixels, size) for pixels in PIXEL_STEPS if pixels > result.threat.pixels), None)
