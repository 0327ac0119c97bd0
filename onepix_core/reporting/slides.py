"""A run as pictures for a talk: before and after on a 16:9 slide, and the search as a GIF."""

import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from onepix_core.attacks.result import Result
from onepix_core.images.encoding import png_bytes
from onepix_core.reporting.bars import bar_in_words
from onepix_core.reporting.marks import ring_scale
from onepix_core.reporting.palette import FOOLED, HELD
from onepix_core.reporting.verdict import attacker_note, caveat, verdict
from onepix_core.reporting.wording import named
from onepix_core.search.history import Frame
from onepix_core.search.space import CORNER_COLOURS
from onepix_core.search.threat import visible_edits

INK, GREY, TRACK = "#1b1e23", "#5b616b", "#e8eaee"
GIF_FRAMES, GIF_MILLISECONDS, LAST_MILLISECONDS = 40, 300, 3500
Box = tuple[int, int, int, int]
"""Left, top, width, height."""


def slide(result: Result, note: str = "", credit: str = "") -> bytes:
    """A PNG of 1920×1080."""
    page, side = Image.new("RGB", (1920, 1080), "white"), 672
    _write(page, verdict(result), (120, 40, 1680, 140), 50, bold=True)
    for left, answer, edits in ((200, result.clean, []), (1048, result.attacked, result.edits)):
        _picture(page, result, edits, (left, 200), side)
        colour = HELD if answer.classes == result.goal.true_class else FOOLED
        _write(
            page,
            named(result.labels, answer, brackets=False),
            (left, 884, side, 80),
            60,
            colour,
            bold=True,
            centred=True,
        )
    _write(page, "→", (880, 470, 160, 140), 110, GREY, centred=True)
    _write(page, _small_print(result, note, credit), (120, 984, 1680, 76), 25, GREY)
    return png_bytes(np.asarray(page))


def animation(result: Result, note: str = "", credit: str = "") -> bytes:
    shown = np.unique(np.linspace(0, len(result.frames) - 1, GIF_FRAMES).round().astype(int))
    backdrop = Image.new("RGB", (960, 540), "white")
    _write(backdrop, _small_print(result, note, credit), (24, 486, 912, 50), 14, GREY)
    pages = [_moment(backdrop, result, result.frames[index], over=False) for index in shown]
    pages.append(_moment(backdrop, result, result.frames[-1], over=True))
    palette = _palette(pages[-1])
    first, *rest = (page.quantize(palette=palette, dither=Image.Dither.NONE) for page in pages)
    file = io.BytesIO()
    durations = [GIF_MILLISECONDS] * len(rest) + [LAST_MILLISECONDS]
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def _palette(page: Image.Image) -> Image.Image:
    """One for all the frames, since choosing it is slow: from a sample of the page's pixels and the edits' colours."""
    sample = np.concatenate([np.asarray(page)[::4, ::4].reshape(-1, 3), CORNER_COLOURS.astype(np.uint8)])
    return Image.fromarray(sample[None]).quantize(method=Image.Quantize.MAXCOVERAGE)


def _small_print(result: Result, note: str, credit: str) -> str:
    robust = result.settings.robust
    view = "Shown is the part of the photo that the model sees." * robust
    return " ".join(filter(None, (caveat(result), note, view, attacker_note(robust), credit and f"{credit}.")))


def _moment(backdrop: Image.Image, result: Result, frame: Frame, *, over: bool) -> Image.Image:
    page = backdrop.copy()
    _picture(page, result, frame.edits, (24, 24), 448, () if over else frame.dots.tolist())
    words = verdict(result) if over else f"Searching… try {frame.queries:,}"
    _write(page, words, (500, 24, 436, 170), 26, bold=True)
    pen = ImageDraw.Draw(page)
    for row, (index, share) in enumerate(frame.bars):
        top, colour = 216 + 66 * row, (HELD, FOOLED, GREY)[min(row, 2)]
        _write(
            page, bar_in_words(result.labels[index], share, result.clean.gives), (500, top, 436, 30), 22, bold=row < 2
        )
        pen.rectangle((500, top + 32, 936, top + 52), TRACK)
        pen.rectangle((500, top + 32, 500 + 436 * min(1, max(0, share)), top + 52), colour)
    return page


def _picture(
    page: Image.Image,
    result: Result,
    edits: ArrayLike,
    corner: tuple[int, int],
    side: int,
    dots: Sequence[list[int]] = (),
) -> None:
    """Enlarged without smoothing, with a ring round each edit."""
    size, zoom = result.settings.size, side / max(result.original.shape[:2])
    image = result.threat.image(result.original, edits)
    shape = (round(image.shape[1] * zoom), round(image.shape[0] * zoom))
    large = Image.fromarray(image).resize(shape, Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(large)
    for dot in visible_edits(dots):
        pen.circle((zoom * result.threat.centres(dot)[0]).tolist(), 5, (dot.r, dot.g, dot.b), "black")
    centres = zoom * result.threat.centres(edits)
    scale = ring_scale(len(centres))
    radius, width = 0.71 * size * zoom + scale * side / 36, int(scale * side / 120)
    for centre in centres.tolist():
        if width:  # the finest rings have no room for a dark edge
            pen.circle(centre, radius + 1, outline="black", width=width + 2)
        pen.circle(centre, radius, outline="white", width=width or 1)
    page.paste(large, corner)


def _write(
    page: Image.Image,
    text: str,
    box: Box,
    largest: int,
    colour: str = INK,
    *,
    bold: bool = False,
    centred: bool = False,
) -> None:
    """Wrapped, in the largest letters that fit the box."""
    left, top, width, height = box
    for size in range(largest, 7, -2):
        font, lines = _font(size, bold), [""]
        for word in text[:1000].split():
            if lines[-1] and font.getlength(f"{lines[-1]} {word}") > width:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".lstrip()
        if 1.25 * size * len(lines) <= height and max(map(font.getlength, lines)) <= width:
            break
    for row, line in enumerate(lines):
        place = (left + centred * width / 2, top + 1.25 * size * row)
        ImageDraw.Draw(page).text(place, line, colour, font, "ma" if centred else "la")


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(get_data_path(), "fonts/ttf", f"DejaVuSans{'-Bold' * bold}.ttf"), size)
