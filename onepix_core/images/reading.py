"""Read a picture as a photo viewer shows it: upright, 8-bit, sRGB and opaque."""

import io
import os
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Union, cast

import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError
from onepix_core.images.colours import opaque_srgb
from onepix_core.images.conversion import array_as_pixels, is_batch

if TYPE_CHECKING:
    from torch import Tensor

ImageLike = Union[str, os.PathLike[str], bytes, BinaryIO, Image.Image, np.ndarray, "Tensor"]

MAX_MEGABYTES = 50
MAX_MEGAPIXELS = 120
# Named one by one because some of Pillow's other readers start outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "ICO")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_EXIF = b"Exif"
_HDR_CURVES = (16, 18)
"""PQ and HLG, by their codes in ITU-T H.273."""

register_heif_opener()
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # Photoshop's XMP can pass the default of 1 MB
# Pillow knows 16-bit white-is-zero TIFFs in one byte order only.
TiffImagePlugin.OPEN_INFO.setdefault((TiffImagePlugin.MM, 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))


def load_image(source: str | os.PathLike[str] | bytes | BinaryIO) -> Pixels:
    """Read a path, bytes or an open file as uint8 (h, w, 3), not resized. Transparency becomes white.

    The picture is upright and in sRGB, as a photo viewer shows it.

    Example:
        `load_image("cat.jpg").shape`
    """
    name, data = _read(source)
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of sizes below our own limit
            picture = _decode(data)
            primaries, curve = _nclx(picture, data)
            pixels = _as_shown(picture, primaries)
    except Image.DecompressionBombError:
        raise OnepixError(f"{name} has more than {MAX_MEGAPIXELS} megapixels; save a smaller copy.") from None
    except UnidentifiedImageError:
        raise OnepixError(f"{name} is not a picture that onepix can read (JPEG, PNG, HEIC…).") from None
    except Exception as error:  # Pillow's readers raise whatever a bad byte leads to
        raise OnepixError(f"{name} is damaged or incomplete, so it cannot be read.") from error
    if curve in _HDR_CURVES:
        raise OnepixError(f"{name} is an HDR picture, which each screen shows differently; export it as a JPEG.")
    return pixels


def as_image(image: ImageLike) -> Pixels:
    """Bring one picture, in any usual form, to uint8 (h, w, 3).

    Args:
        image: What `load_image` reads, a Pillow image, or an array or a tensor. Those may be grey, RGB or RGBA, with
            the channels first or last, and hold bytes or floats from 0 to 1.
    """
    if isinstance(image, Image.Image):
        return _as_shown(image.copy(), _nclx(image, b"")[0])  # a copy, since a colour profile is applied in place
    if isinstance(image, str | os.PathLike | bytes) or hasattr(image, "read"):
        return load_image(cast(BinaryIO, image))
    pixels = array_as_pixels(image)
    return pixels if pixels.shape[2] == 3 else _as_shown(Image.fromarray(pixels), None)


def each_image(images: Any) -> Iterable[ImageLike]:
    """The pictures of a list or a batch, or else the one picture."""
    one_file = isinstance(images, str | bytes) or hasattr(images, "read")
    several = is_batch(images.shape) if hasattr(images, "shape") else isinstance(images, Iterable) and not one_file
    return images if several else [images]


def read_file(path: Path) -> bytes:
    """A picture's bytes, within the limit on their number."""
    return _read(path)[1]


def _read(source: str | os.PathLike[str] | bytes | BinaryIO) -> tuple[str, bytes]:
    limit = MAX_MEGABYTES * 2**20
    if isinstance(source, bytes):
        name, data = "The file", source
    elif isinstance(source, str | os.PathLike):
        name = f"'{source}'"
        try:
            with Path(source).expanduser().open("rb") as file:
                data = file.read(limit + 1)
        except OSError as error:
            raise OnepixError(f"{name} cannot be opened: {error.strerror}.") from error
    else:
        name, data = "The file", source.read(limit + 1)
    if len(data) > limit:
        raise OnepixError(f"{name} is larger than {MAX_MEGABYTES} MB; save a smaller copy.")
    return name, data


def _decode(data: bytes) -> Image.Image:
    try:
        return _loaded(data)
    except OSError:
        if not data.startswith(_JPEG_START):
            raise
        # If only the end marker is missing, what is put before one changes nothing. A decoder fills a gap with grey.
        plain, padded = (_loaded(data.removesuffix(b"\xff") + filler + _JPEG_END) for filler in (b"", b"\xa5" * 64))
        corner = plain.crop((plain.width - 1, plain.height - 1, *plain.size))
        if plain.tobytes() != padded.tobytes() or set(corner.tobytes()) <= {127, 128}:
            raise
        return plain


def _loaded(data: bytes) -> Image.Image:
    try:
        picture = Image.open(io.BytesIO(data), formats=FORMATS)
    except (UnidentifiedImageError, ValueError):
        if (start := data.find(_EXIF)) < 0:
            raise
        # Pillow gives up on some JPEG and AVIF files for their EXIF alone.
        picture = Image.open(io.BytesIO(data.replace(_EXIF, b"Skip", 1)), formats=["JPEG", "AVIF"])
        if picture.format != "AVIF":  # whose turn is kept outside the EXIF
            picture.info["exif"] = data[start : start + 2**16]
    if picture.width * picture.height > MAX_MEGAPIXELS * 1e6:
        raise Image.DecompressionBombError
    picture.load()
    return picture


def _as_shown(picture: Image.Image, primaries: int | None) -> Pixels:
    turn, picture = _turn(picture), opaque_srgb(picture, primaries)
    return np.array(picture if turn is None else picture.transpose(turn))


def _turn(picture: Image.Image) -> Image.Transpose | None:
    """Turn a picture upright. Pillow's own function rewrites the EXIF too, and fails on a mistyped tag."""
    with suppress(Exception):  # viewers ignore EXIF that they cannot read
        return _UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _nclx(picture: Image.Image, data: bytes) -> tuple[int | None, int | None]:
    """The codes of the primaries and the tone curve of a HEIC or AVIF picture. Pillow does not pass on AVIF's."""
    if picture.format == "AVIF" and (box := re.search(rb"colrnclx\0(.)\0(.)", data, re.DOTALL)):
        return ord(box[1]), ord(box[2])
    tag = picture.info.get("nclx_profile", {})
    return tag.get("color_primaries"), tag.get("transfer_characteristics")
