"""Take a run away, and bring one back."""

from functools import partial

import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.images.encoding import png_bytes
from onepix_core.search.result import Result
from onepix_core.ui.runs import Run, Runs


def offer_files(runs: Runs, shown: Run | None, selection: object) -> None:
    def open_run() -> None:
        if file := st.session_state.run_file:
            try:
                runs.open(Result.from_json(file.getvalue()), selection)
            except OnepixError as error:
                st.session_state.problem = error

    for label, name, mime, content in (
        ("Attacked PNG", "attacked.png", "image/png", lambda result: png_bytes(result.image)),
        ("Run as JSON", "run.json", "application/json", Result.to_json),
    ):
        st.download_button(
            label,
            partial(content, shown.result) if shown else b"",
            f"onepix-{name}",
            mime,
            icon=":material/download:",
            disabled=shown is None,
            on_click="ignore",
            width="stretch",
        )
    with st.popover("Open a run", icon=":material/folder_open:", width="stretch"):
        st.file_uploader("A run saved as JSON", key="run_file", on_change=open_run)
