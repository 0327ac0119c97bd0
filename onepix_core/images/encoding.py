"""Images as bytes, for files and pages."""

import base64
import io

from PIL import Image

from onepix_core.arrays import Pixels


def png_bytes(image: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def png_uri(image: Pixels) -> str:
    return _uri("png", png_bytes(image))


def thumbnail_uri(image: Pixels, side: int) -> str:
    """A small copy, only to look at. An image that is already that small stays exact."""
    if max(image.shape[:2]) <= side:
        return png_uri(image)
    picture = Image.fromarray(image)
    picture.thumbnail((side, side))
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85)
    return _uri("jpeg", buffer.getvalue())


def _uri(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
