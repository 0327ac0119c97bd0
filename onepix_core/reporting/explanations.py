"""The weak-spot map, the ripple and the everyday handlings, in words."""

import math

from onepix_core.explain.ripple import Layer, Ripple
from onepix_core.explain.vulnerability import VulnerabilityMap
from onepix_core.reporting.wording import count

OFF_CORNERS_NOTE = "Only the eight extreme colours were tried; a milder one might flip other pixels."
HANDLING_TITLES = {
    "jpeg-95": "Saved as JPEG, quality 95",
    "jpeg-75": "Saved as JPEG, quality 75",
    "shift-right": "Shifted one pixel right",
    "shift-down": "Shifted one pixel down",
    "resize-90": "Resized to 90% and back",
    "resize-50": "Resized to 50% and back",
}


def map_summary(found: VulnerabilityMap) -> str:
    flips, tried = int(found.flips.sum()), int(found.tried.sum())
    among = f"{tried:,} pixels" if found.tried.all() else f"the {count(tried, 'pixel')} tried"
    sentence = f"{flips:,} of {among} can flip {found.labels[found.true_class]} to another answer."
    share = math.floor(found.share_tried * 10_000) / 100  # rounded down, so that 100% means all
    return f"{sentence} {share:g}% of the positions have been tried."


def ripple_summary(ripple: Ripple) -> str:
    attack, other = ripple.layers[-1].sizes
    last = "the last layer" if ripple.whole else "the last layer that can be drawn"
    if not other:
        return f"The same colour elsewhere does not reach {last} at all."
    return f"By {last}, the attack’s ripple is {attack / other:.1f} times as large as the other’s."


def layer_title(layer: Layer) -> str:
    titles = {"image": "the image", "convolution": "a convolution", "pooling": "pooling"}
    return titles.get(layer.kind, f"the block “{layer.name}”")
