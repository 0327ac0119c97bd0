"""The explanations as figures for files."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Circle

from onepix_core.arrays import Floats, Pixels
from onepix_core.attacks.result import Result
from onepix_core.explain.methods import METHODS
from onepix_core.explain.ripple import Ripple
from onepix_core.explain.vulnerability import VulnerabilityMap
from onepix_core.reporting import pictures
from onepix_core.reporting.explanations import map_note, map_summary, ripple_summary
from onepix_core.reporting.marks import ring_scale
from onepix_core.reporting.palette import FOOLED, HELD
from onepix_core.reporting.verdict import attacker_note, caveat, verdict

LAYERS_SHOWN = 8


def map_figure(found: VulnerabilityMap) -> Figure:
    figure = Figure(figsize=(13, 5.4), layout="constrained")
    _caption(figure, f"{map_summary(found)} {map_note(found)}")
    seen, heat, flips = figure.subplots(1, 3)
    _show(seen, found.image, "What the model sees")
    _show(
        heat, pictures.weak_spots(found), "Brighter: closer to a flip. " * (found.gives != "label") + "Cyan: flips it"
    )
    _show(flips, pictures.flipped_to(found), "The answer that each weak spot gives")
    for label, positions, colour in pictures.flip_legend(found):
        flips.plot([], [], "s", color=colour, label=f"{label}: {positions}".replace("$", r"\$"))
    if found.flips.any():
        flips.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)
    return figure


def explanation_figure(result: Result, method: str, maps: Floats, ripple: Ripple | None) -> Figure:
    heights = (3.6, 3.8, 2.6) if ripple else (3.6,)
    figure = Figure(figsize=(13, 1 + sum(heights)), layout="constrained")
    _caption(figure, f"{verdict(result)} {caveat(result)} {attacker_note(result.settings.robust)}")
    top, *below = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False)[:, 0]
    top.suptitle(f"{METHODS[method].title} (white-box). {METHODS[method].how_to_read}")
    images = [result.image, *pictures.before_after_change(maps, result.original)]
    for axes, image, title in zip(
        top.subplots(1, 4), images, ("Attacked", "Before", "After", "Difference"), strict=True
    ):
        _show(axes, image, title)
        _ring_edits(axes, result)
    if ripple:
        _draw_ripple(ripple, *below)
    return figure


def _draw_ripple(ripple: Ripple, middle: SubFigure, bottom: SubFigure) -> None:
    middle.suptitle(f"Ripple: bright where a layer differs from the clean image’s. {ripple_summary(ripple)}")
    shown = np.unique(np.linspace(0, len(ripple.layers) - 1, LAYERS_SHOWN).round().astype(int))
    names = ("Attack", "Harmless" if ripple.harmless else "Elsewhere")
    frames, grid = pictures.ripple_frames(ripple), middle.subplots(2, len(shown), squeeze=False)
    curve = bottom.subplots()
    for row, (name, colour, marker) in enumerate(zip(names, (FOOLED, HELD), "os", strict=True)):
        for axes, index in zip(grid[row], shown, strict=True):
            _show(axes, frames[index][row], f"Layer {index}" if row == 0 else "")
        grid[row, 0].set_ylabel(name)
        curve.plot([100 * layer.sizes[row] for layer in ripple.layers], color=colour, marker=marker, label=name)
    curve.set(xlabel="Layer", ylabel="Size of the change (% of the layer)", ylim=(0, None))
    curve.locator_params("x", integer=True)
    curve.legend()


def _ring_edits(axes: Axes, result: Result) -> None:
    scale = ring_scale(len(result.edits))
    radius = 0.71 * result.threat.size + scale * max(result.original.shape[:2]) / 36
    for x, y in result.threat.centres(result.edits) - 0.5:
        axes.add_artist(Circle((x, y), radius, fill=False, color=pictures.FLIP_COLOUR, linewidth=2 * scale))


def _caption(figure: Figure, text: str) -> None:
    figure.suptitle(fill(text, 130), parse_math=False)


def _show(axes: Axes, image: Pixels, title: str) -> None:
    axes.imshow(image, interpolation="nearest")
    axes.set(title=title, xticks=[], yticks=[])
