"""The next attack to try when a model holds."""

from typing import NamedTuple

from onepix_core.search.result import Result

PIXEL_STEPS = (3, 10, 30, 100)
LARGE_IMAGE_SIDE = 100


class Stronger(NamedTuple):
    pixels: int
    size: int

    def __str__(self) -> str:
        return f"{self.pixels} pixels" if self.size == 1 else f"{self.pixels} squares of {self.size}×{self.size}"


def stronger(result: Result) -> Stronger | None:
    """More edits, and on a large image, where single pixels seldom matter, squares."""
    if result.success or result.already_wrong:
        return None
    large = min(result.original.shape[:2]) >= LARGE_IMAGE_SIDE
    size = max(result.settings.size, 3 if large else 1)
    return next((Stronger(pixels, size) for pixels in PIXEL_STEPS if pixels > result.settings.pixels), None)
