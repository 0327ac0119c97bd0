"""Saliency before and after an attack, with the edits marked."""

from typing import TYPE_CHECKING

import numpy as np
import streamlit as st

from onepix_core.arrays import is_small
from onepix_core.errors import OnepixError
from onepix_core.images.encoding import png_uri
from onepix_core.reporting.marks import rings
from onepix_core.reporting.palette import HEAT_GRADIENT
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.progress import progress_in
from onepix_core.ui.work.runs import Run

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

TITLES = ("Before", "After", "Difference")


def opening_method(methods: list[str], input_size: tuple[int, int]) -> str:
    """On a large input, the maps that go pixel by pixel look like noise."""
    return "grad-cam" if not is_small(input_size) and "grad-cam" in methods else methods[0]


def show_saliency(run: Run, model: "Classifier") -> None:
    from onepix_core.explain.methods import METHODS
    from onepix_core.explain.saliency import available_methods, saliency
    from onepix_core.reporting.pictures import before_after_change

    result = run.result
    if not (methods := available_methods(model)):
        st.caption("Saliency maps look inside a model, and this one shows only its answers.")
        return
    first = opening_method(methods, model.input_size)
    maps_column, words_column = st.columns([3, 2])
    with words_column:
        method = st.selectbox(
            "Where the model looks (white-box)",
            methods,
            methods.index(first),
            format_func=lambda name: METHODS[name].title,
            key=f"saliency_method_from_{first}",
            persist_state="session",
            help="Saliency maps look inside the model, which black-box attacks cannot.",
        )
        st.caption(f"{METHODS[method].how_to_read} The class is {as_text(result.labels[result.goal.true_class])}.")
        st.html(f'<div class="scale">little<span style="background: {HEAT_GRADIENT}"></span>much</div>')
    slot = maps_column.empty()

    def draw() -> list[str]:
        with progress_in(slot, METHODS[method].title) as advance:
            maps = saliency(model, np.stack([result.original, result.image]), result.goal.true_class, method, advance)
        return [png_uri(picture) for picture in before_after_change(maps, result.original)]

    try:
        uris = run.view(("saliency", method), draw)
    except OnepixError as error:
        slot.info(as_text(error))
        return
    marks = rings(result.threat.centres(result.edits), result.original.shape, result.threat.size)
    slot.html(_enlarging(uris, METHODS[method].title, marks))


def _enlarging(uris: list[str], method: str, marks: str) -> str:
    """The maps as buttons that open and shut the popover which holds them."""
    figures = "".join(
        f'<figure><button class="map" popovertarget="maps" title="Enlarge or shrink">'
        f'<img src="{uri}" alt="{method}: {title}">{marks}</button><figcaption>{title}</figcaption></figure>'
        for title, uri in zip(TITLES, uris, strict=True)
    )
    footer = '<label><input type="checkbox" checked> Marks</label><button popovertarget="maps">Close</button>'
    return f'<div class="saliency" id="maps" popover>{figures}<footer>{footer}</footer></div>'
