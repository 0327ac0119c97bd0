"""The weak-spot map: every position, in each of the RGB cube's eight corner colours."""

import json
import time
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_edt

from onepix_core.arrays import Floats, Ints, Mask, Pixels
from onepix_core.errors import OnepixError
from onepix_core.models.classifier import Classifier
from onepix_core.progress import Progress
from onepix_core.scoring.edits import paint
from onepix_core.scoring.near_ties import settled
from onepix_core.scoring.scorer import Scorer
from onepix_core.search.attack import choose_goal
from onepix_core.search.space import COLOUR_NAMES, CORNER_COLOURS
from onepix_core.wording import count

OFF_CORNERS_NOTE = "Only the eight extreme colours were tried; a milder one might flip other pixels."


@dataclass(frozen=True)
class VulnerabilityMap:
    """Arrays (h, w) that describe, for each position, the corner colour that hurts the model most."""

    model: str
    labels: tuple[str, ...]
    image: Pixels
    true_class: int
    clean_margin: float
    margins: Floats
    """Above 0 the answer flips. NaN where nothing has been tried yet."""
    colours: Ints
    """Indices into COLOUR_NAMES and CORNER_COLOURS."""
    classes: Ints
    """The model's answer with that pixel set."""

    @property
    def tried(self) -> Mask:
        return ~np.isnan(self.margins)

    @property
    def flips(self) -> Mask:
        return self.margins > 0

    @property
    def share_tried(self) -> float:
        return float(self.tried.mean())

    def filled(self) -> Floats:
        """The margins, with each untried position borrowing from the nearest tried one. For pictures only."""
        nearest = distance_transform_edt(~self.tried, return_distances=False, return_indices=True)
        filled: Floats = np.nan_to_num(self.margins[tuple(nearest)], nan=self.clean_margin)
        return filled

    def flips_by_class(self) -> list[tuple[int, int]]:
        """(class, positions), the commonest first."""
        classes, counts = np.unique(self.classes[self.flips], return_counts=True)
        return sorted(zip(classes.tolist(), counts.tolist(), strict=True), key=lambda pair: -pair[1])

    def summary(self) -> str:
        flips, tried = int(self.flips.sum()), int(self.tried.sum())
        among = f"{tried:,} pixels" if self.tried.all() else f"the {count(tried, 'pixel')} tried"
        sentence = f"{flips:,} of {among} can flip {self.labels[self.true_class]} to another answer."
        share = np.floor(self.share_tried * 10_000) / 100  # rounded down, so that 100% means all
        return f"{sentence} {share:g}% of the positions have been tried."

    def agreement(self, saliency: Floats) -> float | None:
        """Spearman's rank correlation with a saliency map, over the tried positions; None if either is flat."""
        from scipy.stats import spearmanr

        ours, theirs = self.margins[self.tried], saliency[self.tried]
        if len(ours) < 10 or not np.ptp(ours) or not np.ptp(theirs):
            return None
        return float(spearmanr(ours, theirs).statistic)

    def record(self) -> dict[str, Any]:
        flips = [
            {"x": x, "y": y, "colour": COLOUR_NAMES[self.colours[y, x]], "label": self.labels[self.classes[y, x]]}
            for y, x in np.argwhere(self.flips).tolist()
        ]
        return {
            "model": self.model,
            "label": self.labels[self.true_class],
            "clean_margin": self.clean_margin,
            "positions": self.margins.size,
            "tried": int(self.tried.sum()),
            "flips": flips,
        }

    def to_json(self) -> str:
        grids = {
            name: np.where(self.tried, getattr(self, name).astype(object), np.array(None)).tolist()
            for name in ("margins", "colours", "classes")
        }
        names = {"labels": self.labels, "colour_names": COLOUR_NAMES}
        return json.dumps({"format": "onepix-map", "version": 1, **self.record(), **names, **grids})


class WeakSpotSearch:
    """Fills in `map` a few positions at a time, from coarse to fine."""

    def __init__(self, model: Classifier, image: Pixels, label: str | int | None = None, device: str = "auto") -> None:
        image, shape = model.fit(image).copy(), model.input_size
        clean = model.clean_logits(image)
        self._model, self._goal = model, choose_goal(model, clean, label, None)
        if (margin := float(self._goal.margins(clean))) > 0:
            raise OnepixError(f"The model is already wrong here: it says {model.labels[clean.argmax()]}.")
        grids = np.full(shape, np.nan), np.zeros(shape, np.int64), np.full(shape, self._goal.true_class)
        self.map = VulnerabilityMap(model.name, model.labels, image, self._goal.true_class, margin, *grids)
        self._order, self.done = _coarse_to_fine(*shape), 0
        self._scorer = Scorer(model, image, 1, len(CORNER_COLOURS) * len(self._order), device)

    @property
    def finished(self) -> bool:
        return self.done == len(self._order)

    def advance(self, seconds: float = 0) -> None:
        """At least one batch."""
        end = time.perf_counter() + seconds
        while not self.finished:
            self._try(self._order[self.done : self.done + min(32, max(1, self._scorer.batch // len(CORNER_COLOURS)))])
            if time.perf_counter() >= end:
                break

    def _try(self, places: Ints) -> None:
        candidates = np.hstack([places.repeat(len(CORNER_COLOURS), axis=0), np.tile(CORNER_COLOURS, (len(places), 1))])
        fast = np.concatenate(list(self._scorer(candidates[:, None])))
        logits = settled(fast, lambda close: self._model.logits(paint(self.map.image, candidates[close, None], 1)))
        margins = self._goal.margins(logits).reshape(len(places), -1)
        best, (x, y) = margins.argmax(axis=1), places.T
        rows = np.arange(len(places))
        self.map.colours[y, x] = best
        self.map.classes[y, x] = logits.argmax(axis=1).reshape(margins.shape)[rows, best]
        self.map.margins[y, x] = margins[rows, best]
        self.done += len(places)


def vulnerability_map(
    model: Classifier,
    image: Pixels,
    *,
    label: str | int | None = None,
    time_limit: float | None = None,
    device: str = "auto",
    stop: Event | None = None,
    on_progress: Progress | None = None,
) -> VulnerabilityMap:
    """Try every pixel in eight colours. Cut short by `time_limit` or `stop`, it covers the image evenly."""
    if time_limit is not None and not time_limit > 0:
        raise OnepixError(f"time_limit should be greater than 0, not {time_limit}.")
    search = WeakSpotSearch(model, image, label, device)
    end = time.perf_counter() + (time_limit or np.inf)
    while True:
        search.advance()
        if on_progress:
            on_progress(search.done, search.map.margins.size)
        if search.finished or time.perf_counter() >= end or (stop and stop.is_set()):
            return search.map


def _coarse_to_fine(height: int, width: int) -> Ints:
    """Every (x, y): a wide grid round the centre first, then grids of half the spacing, each shuffled."""
    y, x = np.indices((height, width)).reshape(2, -1)
    offsets = abs(y - height // 2) | abs(x - width // 2) | 2**20
    spacing = offsets & -offsets
    order = np.lexsort([np.random.default_rng(0).permutation(len(y)), -spacing])
    return np.column_stack([x, y])[order]
