"""A study's final fitness as a grid, whose cells open their attacks."""

import math
from functools import lru_cache

import numpy as np
import streamlit as st

from onepix_core.images.encoding import png_uri, thumbnail_uri
from onepix_core.images.gallery import find_sample
from onepix_core.images.reading import load_image
from onepix_core.reporting.marks import rings
from onepix_core.reporting.names import model_title, optimizer_title
from onepix_core.reporting.palette import FOOLED
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.reporting.wording import count, percent
from onepix_core.studies.saved import example_of
from onepix_core.studies.study import Row, Study
from onepix_core.ui.parts.choice import run_on_attack_page
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.parts.markup import as_text, ringed_figure

LOWEST_FITNESS = 1e-4
_component = web_component("heat")


def show_heat_map(study: Study, key: str, *, can_open: bool = True) -> None:
    plan, rows = study.plan, list(study.rows)
    places = {row.cell[:-1]: index for index, row in enumerate(rows)}
    by_model = len(plan.optimizers) == 1
    lines = [
        {
            "group": model_title(model.name) if by_model else optimizer_title(optimizer),
            "name": str(threat),
            "first": threat == plan.threats[0],
            "cells": [
                _cell(rows, places.get((image, model.name, optimizer, threat.pixels, threat.size)))
                for image in study.images
            ],
        }
        for model in plan.models
        for optimizer in plan.optimizers
        for threat in plan.threats
    ]
    data = {
        "key": f"{hash((*study.images, plan.model_dump_json()))}",
        "images": [_column(image) for image in study.images],
        "lines": lines,
        "canOpen": can_open,
        "scale": f"linear-gradient(to right, {_shade(-math.inf)}, {_shade(0)})",
    }
    opened = _component(key=f"heat-{key}", data=data, on_open_change=lambda: None).open
    if can_open and opened in range(len(rows)):
        _show_attack(study, rows[opened])


def _cell(rows: list[Row], index: int | None) -> dict[str, object] | None:
    if index is None:
        return None
    row = rows[index]
    outcome = f"fooled into {row.answer}" if row.success else f"not fooled, fitness {math.exp(row.margin):.2g}"
    words = f"{find_sample(row.image).subject}, {model_title(row.model)}, {row.threat}: {outcome}"
    return {
        "row": index,
        "fooled": row.success,
        "colour": FOOLED if row.success else _shade(row.margin),
        "words": words,
    }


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
    tries = count(row.tries, "try", "tries")
    outcome = f"Fooled after {tries}" if row.success else f"Not fooled within {tries}"
    st.markdown(
        f"**{as_text(f'{outcome}: {model_title(row.model)}, {row.threat}, {optimizer_title(row.optimizer)}')}**"
    )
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
