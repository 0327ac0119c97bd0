"""Tables, charts and claims, as both study pages show them."""

from collections.abc import Sequence
from html import escape

import plotly.graph_objects as go
import streamlit as st

from onepix_core.rates import Rate
from onepix_core.studies.claims import Claim
from onepix_core.ui.page import rate_bar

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


def show_chart(title: str, how_to_read: str, figure: go.Figure) -> None:
    st.subheader(title, anchor=False)
    st.caption(how_to_read)
    st.plotly_chart(figure, key=title, config={"displayModeBar": False})


def show_claims(*claims: Claim) -> None:
    st.subheader("What the original study claimed", anchor=False)
    for claim in claims:
        evidence = "".join(f"<li>{escape(line)}</li>" for line in claim.evidence)
        st.html(
            f'<div class="claim">{escape(claim.text)} <b>{claim.verdict}.</b>'
            f"<details><summary>The evidence</summary><ul>{evidence}</ul></details></div>"
        )
    st.caption("The claims are those of habr.com/ru/articles/932934, in our words.")
