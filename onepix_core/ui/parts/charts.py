"""Charts, each under its title and the way to read it."""

import plotly.graph_objects as go
import streamlit as st

from onepix_core.reporting.charting import in_words


def show_charts(*charts: tuple[str, str, go.Figure], across: int = 2) -> None:
    """Each is (title, how to read it, figure)."""
    for start in range(0, len(charts), across):
        for column, (title, how_to_read, figure) in zip(st.columns(across), charts[start:], strict=False):
            with column:
                st.subheader(title, anchor=False)
                st.caption(how_to_read)
                show_figure(figure, title)


def show_figure(figure: go.Figure, title: str) -> None:
    st.plotly_chart(figure, key=title, config={"displayModeBar": False}, alt=in_words(figure, title))
