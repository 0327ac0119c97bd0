"""Maps as pictures."""

import numpy as np
from plotly.colors import hex_to_rgb
from scipy.ndimage import distance_transform_edt

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.explain.ripple import Ripple
from onepix_core.explain.vulnerability import VulnerabilityMap
from onepix_core.reporting.palette import ON_DARK, heat_colours

PHOTO_SHARE = 0.22
FLIP_COLOUR = "#5ef2ff"
OTHER_COLOUR = "#bbbbbb"
PIXELS_PER_REACH = 70


def over_image(values: Floats, top: float, image: Pixels) -> Pixels:
    """`values` from 0 to `top` in colour, with a faint grey copy of `image` showing through."""
    colours = heat_colours(values, top)
    picture: Pixels = (colours * (1 - PHOTO_SHARE) + image.mean(axis=2, keepdims=True) * PHOTO_SHARE).astype(np.uint8)
    return picture


def before_after_change(maps: Floats, image: Pixels) -> list[Pixels]:
    """Two maps and the size of their difference, on one scale. The top 0.5% is clipped, or it hides the rest."""
    top = float(np.quantile(maps, 0.995)) or float(maps.max())
    return [over_image(values, top, image) for values in (maps[0], maps[1], np.abs(maps[1] - maps[0]))]


def weak_spots(found: VulnerabilityMap) -> Pixels:
    """From the clean margin up to the best margin short of a flip, with flips in a colour of their own."""
    gains = _at_every_pixel(found, np.minimum(found.filled(), 0) - found.clean_margin)
    picture = over_image(gains, float(gains.max()), found.image)
    if reach := flip_reach(found):
        picture[_flip_dots(found, reach + 1) >= 0] = 0  # a rim, since flips lie where the map is brightest
    picture[_flip_dots(found, reach) >= 0] = hex_to_rgb(FLIP_COLOUR)
    return picture


def flip_reach(found: VulnerabilityMap) -> int:
    """The radius, in pixels, of the dot that marks a flip. One pixel of a large image would be too small to see."""
    return int(max(found.image.shape[:2])) // PIXELS_PER_REACH


def flip_legend(found: VulnerabilityMap) -> list[tuple[str, int, str]]:
    """(label, positions, colour) for the commonest wrong answers, and one entry for the rest."""
    counts = found.flips_by_class()
    legend = [(found.labels[index], n, colour) for (index, n), colour in zip(counts, ON_DARK, strict=False)]
    rest = sum(n for _, n in counts[len(legend) :])
    return [*legend, ("others", rest, OTHER_COLOUR)] if rest else legend


def flipped_to(found: VulnerabilityMap) -> Pixels:
    picture = np.repeat(found.image.mean(axis=2, keepdims=True) * 0.4, 3, axis=2).astype(np.uint8)
    dots = _flip_dots(found, flip_reach(found))
    picture[dots >= 0] = hex_to_rgb(OTHER_COLOUR)
    for (index, _), colour in zip(found.flips_by_class(), ON_DARK, strict=False):
        picture[dots == index] = hex_to_rgb(colour)
    return picture


def ripple_frames(ripple: Ripple) -> list[Pixels]:
    """(2, h, w, 3) a layer. Its two pictures share a scale; a square root keeps the faint rim in view."""
    roots = (np.sqrt(layer.maps) for layer in ripple.layers)
    return [heat_colours(root, float(root.max())) for root in roots]


def _at_every_pixel(found: VulnerabilityMap, values: Floats | Ints) -> Floats:
    """(h, w). Near the right and bottom, a square would stick out, and the last one that fits stands for it."""
    return np.pad(values.astype(float), (0, found.threat.size - 1), mode="edge")


def _flip_dots(found: VulnerabilityMap, reach: int) -> Ints:
    """(h, w): the class that the nearest flip within `reach` gives, and -1 where there is none."""
    classes = _at_every_pixel(found, np.where(found.flips, found.classes, -1))
    distances, nearest = distance_transform_edt(classes < 0, return_indices=True)
    return np.where(distances <= reach, classes[tuple(nearest)], -1).astype(np.int64)
