"""Rings get smaller as they get more, in every file that draws them."""

import io
import re

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from onepix_core.attacks.examples import opening_run
from onepix_core.reporting.figures import _ring_edits
from onepix_core.reporting.marks import rings
from onepix_core.reporting.slides import slide
from onepix_core.ui.attack.saliency import opening_method

GREY = 128
MOST_COVERED = {1: 0.01, 3: 0.02, 60: 0.06, 100: 0.08, 1000: 0.25}


def unseen_edits(count):
    """A run on a grey photo, whose edits are grey too: whatever is not grey is a ring."""
    edits = [(x, y, GREY, GREY, GREY) for x, y in np.random.default_rng(0).integers(224, size=(count, 2)).tolist()]
    return opening_run().model_copy(update={"original": np.full((224, 224, 3), GREY, np.uint8), "edits": edits})


def on_the_slide(result):
    return np.array(Image.open(io.BytesIO(slide(result))).crop((1048, 200, 1720, 872)))


def in_a_figure(result):
    figure = Figure(figsize=(4, 4))
    axes = figure.add_axes((0, 0, 1, 1), frameon=False)
    axes.imshow(result.original)
    _ring_edits(axes, result)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]


@pytest.mark.parametrize("draw", [on_the_slide, in_a_figure])
def test_rings_leave_the_photo_in_view(draw):
    for count, most in MOST_COVERED.items():
        assert most / 10 < (draw(unseen_edits(count)) != GREY).mean() < most


def test_rings_in_html_shrink_too():
    scales = [float(re.search(r"scale: ([\d.]+)", rings(np.ones((count, 2)), (224, 224)))[1]) for count in MOST_COVERED]
    assert scales == sorted(set(scales), reverse=True)


def test_large_models_open_on_grad_cam_where_they_have_it():
    assert opening_method(["gradient", "grad-cam"], (224, 224)) == "grad-cam"
    assert opening_method(["gradient", "grad-cam"], (32, 32)) == "gradient"
    assert opening_method(["gradient", "occlusion"], (224, 224)) == "gradient"
