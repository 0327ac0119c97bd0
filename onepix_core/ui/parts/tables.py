"""Tables of figures, in which a rate is drawn with its interval."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from onepix_core.reporting.marks import rate_bar
from onepix_core.studies.rates import Rate

Cell = str | Rate


def show_table(headings: Sequence[str], lines: Sequence[Sequence[Cell]], *, held: bool = False) -> None:
    """The rates are of models fooled, or with `held`, of models that were not."""

    def cell(value: Cell) -> str:
        if isinstance(value, str):
            return escape(value)
        return f'<div class="with-bar">{value.counted}{rate_bar(value)}<small>{value.span}</small></div>'

    head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    body = "".join(
        f'<tr><th scope="row">{cell(name)}</th>' + "".join(f"<td>{cell(value)}</td>" for value in rest) + "</tr>"
        for name, *rest in lines
    )
    table = f"<table><thead><tr>{head}</tr></thead>{body}</table>"
    st.html(f'<div class="figures{" held" * held}" tabindex="0">{table}</div>')  # so that keys can scroll it
