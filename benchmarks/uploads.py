"""A second set of handlings. It shares no code with the package's, and no attack is tuned on it."""

import io

from PIL import Image, ImageFilter, ImageOps


def saved(picture, kind, quality):
    picture.save(file := io.BytesIO(), kind, quality=quality)
    return Image.open(file).convert("RGB")


def shrunk(picture, side, resample=Image.Resampling.LANCZOS):
    return ImageOps.contain(picture, (side, side), resample)


def cropped(picture, left, top, right, bottom):
    width, height = picture.size
    return picture.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


HANDLINGS = {
    "WebP 75 at 1,080 px": lambda photo: saved(shrunk(photo, 1080), "WEBP", 75),
    "WebP 50 at 720 px": lambda photo: saved(shrunk(photo, 720), "WEBP", 50),
    "JPEG 85 at 2,048 px, then 60 at 800": lambda photo: saved(
        shrunk(saved(shrunk(photo, 2048), "JPEG", 85), 800), "JPEG", 60
    ),
    "JPEG 70 twice at 512 px, moved between": lambda photo: saved(
        cropped(saved(shrunk(photo, 512), "JPEG", 70), 0.006, 0.008, 0, 0), "JPEG", 70
    ),
    "Sharpened at 960 px": lambda photo: saved(shrunk(photo, 960).filter(ImageFilter.UnsharpMask(2, 120)), "JPEG", 80),
    "Nearest neighbour to 640 px": lambda photo: saved(shrunk(photo, 640, Image.Resampling.NEAREST), "JPEG", 90),
    "5% off every side": lambda photo: saved(shrunk(cropped(photo, 0.05, 0.05, 0.05, 0.05), 1280), "JPEG", 75),
    "6% off the left and the top": lambda photo: saved(shrunk(cropped(photo, 0.06, 0.06, 0, 0), 1280), "JPEG", 75),
}
