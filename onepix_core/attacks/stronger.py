"""The next attack to try when a model holds."""

from onepix_core.attacks.result import Result
from onepix_core.search.threat import Threat

PIXEL_STEPS = (3, 10, 30, 100)
LARGE_IMAGE_SIDE = 100


def stronger(result: Result) -> Threat | None:
    """The threat to try after a failed attack: more edits, and on a large image squares. None if there is none."""
    if result.success or result.already_wrong:
        return None
    threat = result.threat
    if min(result.original.shape[:2]) >= LARGE_IMAGE_SIDE and not threat.robust:
        threat = threat._replace(size=max(threat.size, 3))
    return next((threat._replace(pixels=pixels) for pixels in PIXEL_STEPS if pixels > threat.pixels), None)
