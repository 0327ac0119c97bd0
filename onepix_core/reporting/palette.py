"""Colours that mean the same everywhere, and that colour-blind readers can tell apart."""

import numpy as np
from plotly.colors import hex_to_rgb, sequential

from onepix_core.arrays import Floats, Pixels

FOOLED, HELD, NEUTRAL = "#e0620d", "#2a8ad4", "#8a9099"
"""The style sheets in ui/web and the audit's report repeat these."""
SERIES = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", NEUTRAL, "#56b4e9", "#8c6d31")
"""Okabe and Ito's, and a brown."""
ON_DARK = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7")
"""The lighter of theirs, for marks on a dimmed picture."""
HEAT_GRADIENT = f"linear-gradient(to right, {', '.join(sequential.Inferno)})"

_HEAT_STOPS = np.array([hex_to_rgb(stop) for stop in sequential.Inferno])


def heat_colours(values: Floats | Pixels, top: float) -> Pixels:
    """From dark at 0 to bright at `top`, along a new last axis."""
    places = np.linspace(0, top or 1, len(_HEAT_STOPS))
    return np.stack([np.interp(values, places, channel) for channel in _HEAT_STOPS.T], axis=-1).astype(np.uint8)
