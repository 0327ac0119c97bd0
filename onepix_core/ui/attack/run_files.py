"""Take a run away, and bring one back."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from onepix_core.attacks.result import Result
from onepix_core.errors import OnepixError
from onepix_core.images.encoding import png_bytes
from onepix_core.ui.attack.replay_file import replay_html
from onepix_core.ui.attack.sharing import show_link
from onepix_core.ui.parts.runs import Run, Runs


def _picture(kind: str, run: Run) -> bytes:
    from onepix_core.reporting import slides

    return (slides.animation if kind == "gif" else slides.slide)(run.result, run.note, run.scene.credit)


FILES: dict[str, tuple[str, str, Callable[[Run], bytes | str]]] = {
    "Attacked PNG": ("attacked.png", "image/png", lambda run: png_bytes(run.result.image)),
    "Slide, 16:9": ("slide.png", "image/png", partial(_picture, "png")),
    "Animated GIF": ("search.gif", "image/gif", partial(_picture, "gif")),
    "Replay as HTML": ("replay.html", "text/html", replay_html),
    "Run as JSON": ("run.json", "application/json", lambda run: run.result.to_json()),
}


def offer_files(runs: Runs, shown: Run | None, selection: object) -> None:
    def open_run() -> None:
        if file := st.session_state.run_file:
            try:
                runs.open(Result.from_json(file.getvalue()), selection)
            except OnepixError as error:
                st.session_state.problem = error

    with st.popover("Download", icon=":material/download:", width="stretch", disabled=shown is None):
        if shown:
            for label in FILES:
                _offer(label, shown)
    with st.popover("Share a link", icon=":material/link:", width="stretch", disabled=shown is None):
        if shown:
            with st.container(width=460):
                show_link(shown)
                if shown.sample is None:
                    _offer("Run as JSON", shown, key="instead-of-a-link")
    with st.popover("Open a run", icon=":material/folder_open:", width="stretch"):
        st.file_uploader("A run saved as JSON", key="run_file", on_change=open_run)


def _offer(label: str, run: Run, key: str | None = None) -> None:
    name, mime, content = FILES[label]
    st.download_button(label, partial(content, run), f"onepix-{name}", mime, key, on_click="ignore", width="stretch")
