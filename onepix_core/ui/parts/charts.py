"""A chart under its title and the way to read it."""

import plotly.graph_objects as go
import streamlit as st


def show_chart(title: str, how_to_read: str, figure: go.Figure) -> None:
    st.subheader(title, anchor=False)
    st.caption(how_to_read)
    st.plotly_chart(figure, key=title, config={"displayModeBar": False})
