"""Maps as pictures."""

import numpy as np
from matplotlib import colormaps

from onepix_core.arrays import Floats, Pixels

COLOUR_MAP = "inferno"
PHOTO_SHARE = 0.22


def over_image(values: Floats, top: float, image: Pixels) -> Pixels:
    """`values` from 0 to `top` in colour, with a faint grey copy of `image` showing through."""
    colours = colormaps[COLOUR_MAP](np.clip(values / (top or 1), 0, 1), bytes=True)[..., :3]
    picture: Pixels = (colours * (1 - PHOTO_SHARE) + image.mean(axis=2, keepdims=True) * PHOTO_SHARE).astype(np.uint8)
    return picture


def before_after_change(maps: Floats, image: Pixels) -> list[Pixels]:
    """Two maps and the size of their difference, on one scale. The top 0.5% is clipped, or it hides the rest."""
    top = float(np.quantile(maps, 0.995)) or float(maps.max())
    return [over_image(values, top, image) for values in (maps[0], maps[1], np.abs(maps[1] - maps[0]))]


def scale_colours(count: int = 9) -> list[str]:
    return [f"rgb({r} {g} {b})" for r, g, b, _ in colormaps[COLOUR_MAP](np.linspace(0, 1, count), bytes=True)]
