"""A picture that a visitor has chosen."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from onepix_core.arrays import Pixels
from onepix_core.images.encoding import png_bytes, thumbnail_uri
from onepix_core.images.gallery import find_sample
from onepix_core.images.reading import load_image
from onepix_core.images.resizing import Resize

PHOTO_SIDE = 256


@dataclass(frozen=True)
class Picture:
    """Keeps the file's bytes and not its pixels, which for a phone photo are ten times as many."""

    key: str
    """A bundled picture's name, or a digest of the file."""
    title: str
    data: bytes
    photo_uri: str
    shape: tuple[int, ...]
    """(h, w), in pixels."""
    credit: str = ""
    """Only a bundled picture has one."""
    label: str | None = None
    _fitted: dict[Resize, Pixels] = field(default_factory=dict, compare=False)

    @classmethod
    def read(cls, title: str, data: bytes, fit: Resize | None = None, label: str | None = None) -> Self:
        """With `fit`, the file need not be decoded again for that model."""
        pixels, key = load_image(data), hashlib.sha256(data).hexdigest()
        fitted = {fit: fit(pixels)} if fit else {}
        return cls(key, title, data, thumbnail_uri(pixels, PHOTO_SIDE), pixels.shape[:2], "", label, fitted)

    @classmethod
    def of(cls, title: str, pixels: Pixels, label: str | None = None) -> Self:
        return cls.read(title, png_bytes(pixels), label=label)

    @property
    def sample(self) -> str | None:
        """Its key, if it is bundled."""
        return self.key if self.credit else None

    @property
    def area(self) -> int:
        return self.shape[0] * self.shape[1]

    def fitted(self, fit: Resize) -> Pixels:
        if fit not in self._fitted:
            self._fitted[fit] = fit(load_image(self.data))
        return self._fitted[fit]


@lru_cache(maxsize=64)
def sample_picture(key: str) -> Picture:
    sample = find_sample(key)
    title = f"{sample.subject}, image {key}" if sample.label else f"{sample.subject} photo"
    return replace(Picture.read(title, sample.path.read_bytes(), label=sample.label), key=key, credit=sample.credit)
