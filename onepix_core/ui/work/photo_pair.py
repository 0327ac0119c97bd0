"""All that a page keeps of a robust attack's full-size photos."""

from typing import NamedTuple, Self

from onepix_core.arrays import Pixels
from onepix_core.images.encoding import jpeg_uri, thumbnail

SHOWN_SIDE = 720


class PhotoPair(NamedTuple):
    """Data URIs."""

    before: str
    after: str

    @classmethod
    def of(cls, before: Pixels, after: Pixels) -> Self:
        return cls(*(jpeg_uri(thumbnail(photo, SHOWN_SIDE)) for photo in (before, after)))
