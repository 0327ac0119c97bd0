"""Two maps over many images: where the edits land, and where the network looks."""

from collections.abc import Iterable

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from onepix_core.arrays import Floats, Ints, Pixels
from onepix_core.explain.saliency import available_methods, saliency
from onepix_core.models.classifier import Classifier
from onepix_core.search.stored_arrays import HEAT_CELLS
from onepix_core.studies.study import Row

METHOD = "guided-backprop"


def landings(rows: Iterable[Row], shape: tuple[int, int]) -> Pixels:
    """Each attack's final edits, whether or not they were enough."""
    counts = np.zeros(shape)
    for row in rows:
        for edit in row.edits:
            counts += row.threat.image(np.zeros((*shape, 3), np.uint8), [edit._replace(r=1)])[..., 0]
    return _heat(gaussian_filter(counts, 0.7 * max(shape) / HEAT_CELLS))


def attention(model: Classifier, images: Pixels, classes: Ints) -> Pixels | None:
    """Every image has the same weight, however steep its gradients."""
    if METHOD not in available_methods(model):
        return None
    total = np.zeros(model.input_size)
    for image, true_class in zip(images, classes, strict=True):
        found = saliency(model, image[None], int(true_class), METHOD)[0]
        total += found / (found.sum() or 1)
    return _heat(total)


def _heat(values: Floats) -> Pixels:
    small = np.asarray(Image.fromarray(values.astype(np.float32)).resize((HEAT_CELLS,) * 2, Image.Resampling.BOX))
    heat: Pixels = (255 * small / (small.max() or 1)).round().astype(np.uint8)
    return heat
