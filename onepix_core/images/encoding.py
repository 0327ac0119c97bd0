"""Images as bytes, for files and pages."""

import base64
import io

import numpy as np
from PIL import Image

from onepix_core.arrays import Pixels


def png_bytes(image: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def jpeg_bytes(photo: Pixels) -> bytes:
    """At high quality, with colour at full resolution and no metadata."""
    buffer = io.BytesIO()
    Image.fromarray(photo).save(buffer, "JPEG", quality=95, subsampling=0)
    return buffer.getvalue()


def jpeg_uri(image: Pixels) -> str:
    return _uri("jpeg", jpeg_bytes(image))


def png_uri(image: Pixels) -> str:
    return _uri("png", png_bytes(image))


def thumbnail_uri(image: Pixels, side: int) -> str:
    """A small copy, only to look at. An image that is already that small stays exact."""
    if max(image.shape[:2]) <= side:
        return png_uri(image)
    buffer = io.BytesIO()
    Image.fromarray(thumbnail(image, side)).save(buffer, "JPEG", quality=85)
    return _uri("jpeg", buffer.getvalue())


def thumbnail(image: Pixels, side: int) -> Pixels:
    """Shrunk, if need be, to fit in a square of this side."""
    picture = Image.fromarray(image)
    picture.thumbnail((side, side))
    return np.array(picture)


def _uri(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
