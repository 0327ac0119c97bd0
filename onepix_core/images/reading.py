"""Read a picture as a photo viewer shows it: upright, 8-bit, sRGB and opaque."""

import io
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError

MAX_MEGABYTES = 50
MAX_MEGAPIXELS = 120
# Named one by one because some of Pillow's other readers start outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "ICO")

register_heif_opener()


def load_image(source: str | os.PathLike[str] | bytes | BinaryIO) -> Pixels:
    """Read a path, bytes or an open file as uint8 (h, w, 3), not resized. Transparency becomes white."""
    name, data = _read(source)
    too_large = OnepixError(f"{name} has more than {MAX_MEGAPIXELS} megapixels; save a smaller copy.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of sizes below our own limit
            picture = Image.open(io.BytesIO(data), formats=FORMATS)
            if picture.width * picture.height > MAX_MEGAPIXELS * 1e6:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(picture, in_place=True)
            return np.array(_opaque_srgb(picture))
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise OnepixError(f"{name} is not a picture that onepix can read (JPEG, PNG, HEIC…).") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise OnepixError(f"{name} is damaged or incomplete, so it cannot be read.") from error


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


def _opaque_srgb(picture: Image.Image) -> Image.Image:
    profile = picture.info.get("icc_profile")
    if picture.mode.startswith(("I", "F")):
        picture = _eight_bit_grey(picture)
    alpha = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else None
    if picture.mode not in ("RGB", "L", "CMYK", "LAB"):
        picture = picture.convert("L" if picture.mode in ("1", "LA") else "RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers too show the raw colours when a profile is broken
            picture = _apply_profile(picture, profile)
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    if alpha is not None:
        picture = Image.composite(picture, Image.new("RGB", picture.size, "white"), alpha)
    return picture


def _eight_bit_grey(picture: Image.Image) -> Image.Image:
    """Pillow clips deep greys at 255 instead of scaling them."""
    values = np.asarray(picture)
    scale = np.float32(255 if picture.mode == "F" else 255 / 65535)
    grey = np.nan_to_num(values * scale).round().clip(0, 255).astype(np.uint8)
    if "transparency" in picture.info:
        grey[values == picture.info["transparency"]] = 255
    return Image.fromarray(grey)


def _apply_profile(picture: Image.Image, profile: bytes) -> Image.Image:
    embedded = ImageCms.getOpenProfile(io.BytesIO(profile))
    if ImageCms.getProfileDescription(embedded).startswith("sRGB"):
        return picture  # converting sRGB to sRGB would only round some bytes differently
    transform = ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), picture.mode, "RGB")
    converted = picture if picture.mode == "RGB" else Image.new("RGB", picture.size)

    def convert_strip(top: int) -> None:
        box = (0, top, picture.width, min(top + 256, picture.height))
        converted.paste(transform.apply(picture.crop(box)), box)

    converted.paste(converted.crop((0, 0, 1, 1)))  # a read-only image is copied now, and not by racing threads
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # the slowest step for a phone photo, and free of the GIL
        list(pool.map(convert_strip, range(0, picture.height, 256)))
    return converted
