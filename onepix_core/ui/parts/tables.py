"""Tables of figures, in which a rate is drawn with its interval."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from onepix_core.rates import Rate
from onepix_core.ui.parts.markup import rate_bar

Cell = str | Rate


def show_table(headings: Sequence[str], lines: Sequence[Sequence[Cell]]) -> None:
    def cell(value: Cell) -> str:
        if isinstance(value, str):
            return escape(value)
        return f'<div class="with-bar">{value.counted}{rate_bar(value)}<small>{value.span}</small></div>'

    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "".join(
        f"<tr><th>{cell(name)}</th>{''.join(f'<td>{cell(value)}</td>' for value in rest)}</tr>" for name, *rest in lines
    )
    st.html(f'<div class="figures"><table><thead><tr>{head}</tr></thead>{body}</table></div>')
