"""Random accidents beside the deliberate attack."""

from functools import partial
from typing import Any

import streamlit as st

from onepix_core.arrays import Pixels
from onepix_core.explain.accidents import ACCIDENTS, count_accidents
from onepix_core.images.encoding import png_uri
from onepix_core.models.classifier import Classifier
from onepix_core.reporting.marks import rate_bar
from onepix_core.reporting.wording import count
from onepix_core.studies.rates import Rate
from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.progress import progress_in
from onepix_core.ui.work.runs import Run


def show(run: Run, model: Classifier) -> None:
    result = run.result
    headline = st.empty()
    headline.header("Trying random accidents…", anchor=False)
    first, *columns = st.columns(1 + len(ACCIDENTS))
    changed = result.attacked.classes != result.clean.classes
    tries = count(result.queries, "try", "tries")
    first.html(
        _card(
            "The deliberate attack",
            "Pixels chosen by a search.",
            result.image,
            f"<b>{'Changed' if changed else 'Did not change'} the answer</b>"
            f"<small>with {count(result.changed_pixels, 'pixel')}, the best of {tries}</small>",
            "fooled" if changed else "held",
        )
    )
    slots, strengths = {}, run.view("strengths", lambda: _like_the_attack(result.changed_pixels))
    for column, (kind, accident) in zip(columns, ACCIDENTS.items(), strict=True):
        with column:
            slots[kind] = st.container(key=f"accident-{kind}").empty()
            bind(_slider, accident.unit, strengths, kind, steps=accident.strengths)

    def measure(kind: str) -> tuple[Rate, Pixels]:
        with progress_in(slots[kind], ACCIDENTS[kind].title) as advance:
            changed, tried, example = count_accidents(
                model, result.original, kind, strengths[kind], on_progress=advance
            )
        return Rate(changed, tried), example

    rates = []
    for kind, accident in ACCIDENTS.items():
        rate, example = run.view((kind, strengths[kind]), partial(measure, kind))
        finding = (
            f"<b>{rate.counted} changed the answer</b>{rate_bar(rate)}"
            f"<small>{rate.share:.1%}; 95% interval {rate.interval[0]:.1%} to {rate.interval[1]:.1%}</small>"
        )
        slots[kind].html(_card(accident.title, accident.cause, example, finding))
        rates.append(rate)
    total, trials = sum(rate.hits for rate in rates), sum(rate.total for rate in rates)
    headline.header(f"At these strengths, {total:,} of {trials:,} random accidents changed the answer", anchor=False)


def _like_the_attack(pixels: int) -> dict[str, int]:
    """The strength of each accident that comes nearest to this many pixels. One speck of dust is already more."""
    nearest = {kind: min(each.strengths, key=lambda step: abs(step - pixels)) for kind, each in ACCIDENTS.items()}
    return nearest | {"dust": 1}


def _slider(label: str, steps: tuple[int, ...], **options: Any) -> None:
    st.select_slider(label, steps, **options)


def _card(title: str, cause: str, image: Pixels, finding: str, kind: str = "") -> str:
    picture = f'<img src="{png_uri(image)}" alt="{title}: one example">'
    return f'<div class="card {kind}"><b>{title}</b><small>{cause}</small>{picture}{finding}</div>'
