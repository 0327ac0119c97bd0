"""Saliency before and after an attack, with the edits marked."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np
import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.images.encoding import png_uri
from onepix_core.search.result import Result
from onepix_core.ui.page import as_text, progress_in
from onepix_core.ui.runs import Run

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

TITLES = ("Before", "After", "Difference")


def show_saliency(run: Run, model: "Classifier") -> None:
    from onepix_core.explain.methods import METHODS
    from onepix_core.explain.pictures import before_after_change, css_scale
    from onepix_core.explain.saliency import available_methods, saliency

    result = run.result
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
        st.html(f'<div class="scale">little<span style="background: {css_scale()}"></span>much</div>')
    slot = maps_column.empty()

    def draw() -> list[str]:
        images, advance = np.stack([result.original, result.image]), progress_in(slot, METHODS[method].title)
        maps = saliency(model, images, result.goal.true_class, method, advance)
        return [png_uri(picture) for picture in before_after_change(maps, result.original)]

    try:
        uris = run.view(("saliency", method), draw)
    except OnepixError as error:
        slot.info(as_text(error))
        return
    figures = "".join(
        f'<figure><div class="map"><img src="{uri}" alt="{escape(METHODS[method].title)}: {title}">'
        f"{_rings(result)}</div><figcaption>{title}</figcaption></figure>"
        for title, uri in zip(TITLES, uris, strict=True)
    )
    slot.html(f'<div class="saliency">{figures}</div>')


def _rings(result: Result) -> str:
    height, width = result.original.shape[:2]
    half = result.settings.size / 2
    return "".join(
        f'<i style="left: {(edit.x + half) / width:.2%}; top: {(edit.y + half) / height:.2%}"></i>'
        for edit in result.edits
    )
