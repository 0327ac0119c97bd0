"""Saliency before and after an attack, with the edits marked."""

from typing import TYPE_CHECKING

import numpy as np
import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.images.encoding import png_uri
from onepix_core.reporting.marks import rings
from onepix_core.reporting.palette import HEAT_GRADIENT
from onepix_core.ui.parts.markup import as_text, ringed_figure
from onepix_core.ui.parts.progress import progress_in
from onepix_core.ui.work.runs import Run

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

TITLES = ("Before", "After", "Difference")


def show_saliency(run: Run, model: "Classifier") -> None:
    from onepix_core.explain.methods import METHODS
    from onepix_core.explain.saliency import available_methods, saliency
    from onepix_core.reporting.pictures import before_after_change

    result = run.result
    if not available_methods(model):
        st.caption("Saliency maps look inside a model, and this one shows only its scores.")
        return
    maps_column, words_column = st.columns([3, 2])
    with words_column:
        method = st.selectbox(
            "Where the model looks (white-box)",
            available_methods(model),
            format_func=lambda name: METHODS[name].title,
            key="saliency_method",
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
    marks = rings(result.threat.centres(result.edits), result.original.shape)
    figures = "".join(
        ringed_figure(uri, f"{METHODS[method].title}: {title}", title, marks)
        for title, uri in zip(TITLES, uris, strict=True)
    )
    slot.html(f'<div class="saliency">{figures}</div>')
