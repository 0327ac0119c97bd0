"""A study's final fitness, or its pixels needed, as a grid, whose cells open their attacks."""

import math
from functools import lru_cache

import numpy as np
import streamlit as st

from onepix_core.images.encoding import png_uri, thumbnail_uri
from onepix_core.images.gallery import find_sample
from onepix_core.images.reading import load_image
from onepix_core.reporting.marks import rings
from onepix_core.reporting.names import model_title, optimizer_title
from onepix_core.reporting.palette import FOOLED, HELD
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.reporting.wording import count, percent
from onepix_core.search.threat import MAX_PIXELS, Threat
from onepix_core.studies.claims import seeks_fewest
from onepix_core.studies.saved import example_of
from onepix_core.studies.study import Row, Study
from onepix_core.ui.parts.choice import run_on_attack_page
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.parts.markup import as_text, ringed_figure

LOWEST_FITNESS = 1e-4
_component = web_component("heat")


def show_heat_map(study: Study, key: str, *, can_open: bool = True) -> None:
    plan, rows = study.plan, list(study.rows)
    places = {(row.image, row.model, row.optimizer, row.threat): index for index, row in enumerate(rows)}
    by_model, counts = len(plan.optimizers) == 1, seeks_fewest(study)
    lines = [
        {
            "group": model_title(model.name) if by_model else optimizer_title(optimizer),
            "name": "" if counts else str(threat),
            "first": threat == plan.threats[0],
            "cells": [_cell(rows, places.get((image, model.name, optimizer, threat))) for image in study.images],
        }
        for model in plan.models
        for optimizer in plan.optimizers
        for threat in plan.threats
    ]
    ends = (_count_shade(1), _count_shade(MAX_PIXELS)) if counts else (_shade(-math.inf), _shade(0))
    data = {
        "key": f"{hash((*study.images, plan.model_dump_json()))}",
        "images": [_column(image) for image in study.images],
        "lines": lines,
        "canOpen": can_open,
        "counts": counts,
        "scale": f"linear-gradient(to right, {ends[0]}, {ends[1]})",
    }
    opened = _component(key=f"heat-{key}", data=data, on_open_change=lambda: None).open
    if can_open and opened in range(len(rows)):
        _show_attack(study, rows[opened])


def _cell(rows: list[Row], index: int | None) -> dict[str, object] | None:
    if index is None:
        return None
    row = rows[index]
    outcome = f"fooled into {row.answer}" if row.success else f"not fooled, fitness {math.exp(row.margin):.2g}"
    words = f"{find_sample(row.image).subject}, {model_title(row.model)}, {_edits_in_words(row)}: {outcome}"
    if row.pixels == "auto":
        mark, colour = (str(row.needed), _count_shade(row.needed)) if row.needed else ("✓", f"{HELD}66")
    else:
        mark, colour = ("✗", FOOLED) if row.success else ("", _shade(row.margin))
    return {"row": index, "mark": mark, "colour": colour, "words": words}


def _edits_in_words(row: Row) -> str:
    return str(Threat(row.needed, row.size) if row.needed else row.threat)


def _count_shade(needed: int) -> str:
    return f"rgb(224 98 13 / {np.interp(math.log(needed), [0, math.log(MAX_PIXELS)], [0.75, 0.03]):.2f})"


def _shade(margin: float) -> str:
    closeness = np.interp(margin, [math.log(LOWEST_FITNESS), 0], [0.06, 1])
    return f"rgb(120 80 200 / {closeness:.2f})"


@lru_cache(maxsize=512)
def _column(image: str) -> dict[str, str]:
    sample = find_sample(image)
    return {"name": sample.subject, "uri": thumbnail_uri(load_image(sample.path), 80)}


@st.dialog("One attack of this study", width="medium")
def _show_attack(study: Study, row: Row) -> None:
    clean, sample = study.clean[row.image, row.model], find_sample(row.image)
    original = study.plan.model(row.model).resize(load_image(sample.path))
    attacked = row.threat.image(original, row.edits)
    tries = count(row.queries if row.needed else row.tries, "try", "tries")
    outcome = f"Fooled after {tries}" if row.success else f"Not fooled within {tries}"
    how = f"{model_title(row.model)}, {_edits_in_words(row)}, {optimizer_title(row.optimizer)}"
    st.markdown(f"**{as_text(f'{outcome}: {how}')}**")
    before = ringed_figure(png_uri(original), "Before", f"{clean.answer} {percent(clean.confidence)}")
    after = ringed_figure(
        png_uri(attacked),
        "After",
        f"{row.answer} {percent(row.confidence)}",
        rings(row.threat.centres(row.edits), original.shape, row.threat.size),
    )
    st.html(f'<div class="saliency large">{before}{after}</div>')
    st.caption(f"{as_text(sample.credit)}. {ATTACKER_NOTE}")
    if st.button("Run this attack live", type="primary"):
        run_on_attack_page(row.model, example_of(study, row), study.plan.optimizers[row.optimizer])
