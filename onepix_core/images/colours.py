"""Bring a decoded picture's values to 8-bit sRGB."""

import io
import os
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
from PIL import ExifTags, Image, ImageCms

from onepix_core.arrays import Floats, Pixels

_BT709 = ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))
_P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
_WIDE_PRIMARIES = {9: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)), 11: _P3, 12: _P3}
"""The x and y of red, green and blue, by their code in ITU-T H.273."""
_D65 = (0.3127, 0.329)
_SIGNED = 2


def opaque_srgb(picture: Image.Image, primaries: int | None) -> Image.Image:
    """Convert to 8-bit sRGB on white. Without an ICC profile, a HEIC or AVIF file's nclx `primaries` count."""
    profile = picture.info.get("icc_profile")
    if picture.mode.startswith(("I", "F")):
        picture = _eight_bit_grey(picture)
    alpha = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else None
    if picture.mode not in ("RGB", "L", "CMYK", "LAB"):
        picture = picture.convert("L" if picture.mode in ("1", "LA") else "RGB")
    with suppress(ImageCms.PyCMSError):  # viewers too show the raw colours when a profile is broken
        if profile:
            embedded = ImageCms.getOpenProfile(io.BytesIO(profile))
            if not ImageCms.getProfileDescription(embedded).startswith("sRGB"):  # that would only round some bytes
                picture = _apply_profile(picture, embedded)
        elif primaries in _WIDE_PRIMARIES:
            picture = _apply_profile(picture, _profile_with(_WIDE_PRIMARIES[primaries]))
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    if alpha is not None:
        picture = Image.composite(picture, Image.new("RGB", picture.size, "white"), alpha)
    return picture


def to_grey(pixels: Pixels) -> Pixels:
    """uint8 (..., 3) with all three channels set to Pillow's grey, which torchvision's `Grayscale` uses too."""
    rows = Image.fromarray(pixels.reshape(-1, pixels.shape[-2] if pixels.ndim > 1 else 1, 3))
    return np.array(rows.convert("L").convert("RGB")).reshape(pixels.shape)


def _eight_bit_grey(picture: Image.Image) -> Image.Image:
    """Scale a deep grey picture to 8 bits. Pillow would clip it at 255 instead."""
    values, tags = np.asarray(picture), getattr(picture, "tag_v2", {})
    bits, signed = tags.get(ExifTags.Base.BitsPerSample, (16,))[0], _SIGNED in tags.get(ExifTags.Base.SampleFormat, ())
    if picture.mode == "I" and bits == 32 and not signed:
        values = values.view(np.uint32)
    black, white = _range_of(values) if picture.mode == "F" or bits == 32 or signed else (0, 2**bits - 1)
    scaled = (values.astype(np.float32) - np.float32(black)) * np.float32(255 / (white - black))
    grey = np.nan_to_num(scaled).round().clip(0, 255).astype(np.uint8)
    if tags.get(ExifTags.Base.PhotometricInterpretation) == 0:  # white is zero
        grey = 255 - grey
    if "transparency" in picture.info:
        grey[values == picture.info["transparency"]] = 255
    return Image.fromarray(grey)


def _range_of(values: np.ndarray) -> tuple[float, float]:
    """Floats and 32-bit integers have no fixed white: take the usual range that they fill, or else their own."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
    for white in (1, 255, 65535, *([np.iinfo(values.dtype).max] if values.dtype.kind != "f" else [])):
        if -0.1 * white <= low and high <= 1.1 * white and (white == 1 or high > white / 8 or low == high):
            return 0, white
    return low, high if high > low else low + 1 + abs(low)


def _profile_with(primaries: tuple[tuple[float, float], ...]) -> ImageCms.ImageCmsProfile:
    """sRGB's profile with another red, green and blue."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    places = [struct.unpack_from(">I", profile, profile.index(tag) + 4)[0] + 8 for tag in (b"rXYZ", b"gXYZ", b"bXYZ")]
    srgb = np.array([struct.unpack_from(">3i", profile, place) for place in places]).T
    wide = srgb @ np.linalg.solve(_to_xyz(_BT709), _to_xyz(primaries))
    for place, colour in zip(places, wide.T.round().astype(int), strict=True):
        struct.pack_into(">3i", profile, place, *colour)
    return ImageCms.getOpenProfile(io.BytesIO(profile))


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Floats:
    *columns, white = ((x / y, 1, (1 - x - y) / y) for x, y in (*primaries, _D65))
    matrix: Floats = np.transpose(columns) * np.linalg.solve(np.transpose(columns), white)
    return matrix


def _apply_profile(picture: Image.Image, embedded: ImageCms.ImageCmsProfile) -> Image.Image:
    transform = ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), picture.mode, "RGB")
    converted = picture if picture.mode == "RGB" else Image.new("RGB", picture.size)

    def convert_strip(top: int) -> None:
        box = (0, top, picture.width, min(top + 256, picture.height))
        converted.paste(transform.apply(picture.crop(box)), box)

    converted.paste(converted.crop((0, 0, 1, 1)))  # a read-only image is copied now, and not by racing threads
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # the slowest step for a phone photo, and free of the GIL
        list(pool.map(convert_strip, range(0, picture.height, 256)))
    return converted
