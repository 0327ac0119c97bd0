"""The page's samples: the gallery's car, and synthetic versions of it."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from onepix_core.arrays import Pixels
from onepix_core.colour import recolouring
from onepix_core.colour.lab_space import median_colour, to_lab
from onepix_core.colour.patches import cut
from onepix_core.images.gallery import photographs
from onepix_core.images.reading import load_image

PHOTO = "white_sports_car"
CAR_BOX, COLOUR_BOX = (0, 142, 420, 404), (210, 235, 250, 270)
OUTLINE = (
    (0, 205), (55, 201), (120, 160), (170, 146), (255, 143), (325, 152), (385, 182), (392, 210), (414, 232), (418, 262),
    (404, 250), (394, 312), (330, 340), (330, 290), (300, 248), (278, 272), (258, 384), (100, 402), (0, 402),
)  # fmt: skip
"""Of the body, model-labelled like the two boxes."""
PAINTS = {"Red": (200, 30, 35), "Blue": (50, 110, 205), "Green": (60, 160, 80)}
NAMES = ("Red", "Blue", "Green", "Two-tone", "Over-exposed", "Original")
TWO_TONE_LINE = 272


@cache
def sample_photo(name: str) -> Pixels:
    photo = load_image(photographs()[PHOTO].path)
    if name == "Over-exposed":
        return recolouring.over_exposed(sample_photo("Blue"), 2.2)
    if name == "Original":
        return photo
    mask = Image.new("L", photo.shape[1::-1])
    ImageDraw.Draw(mask).polygon(OUTLINE, 255)
    body = np.array(mask.filter(ImageFilter.GaussianBlur(1))) / 255
    if name == "Two-tone":
        body[TWO_TONE_LINE:] = 0
    return recolouring.repainted(
        photo, median_colour(cut(photo, COLOUR_BOX)), to_lab(PAINTS.get(name, PAINTS["Red"])), body
    )
