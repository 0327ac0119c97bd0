"""Take a run away, and bring one back."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from onepix_core.attacks.result import Result
from onepix_core.errors import OnepixError
from onepix_core.images.encoding import png_bytes
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.images.reading import load_image
from onepix_core.images.resizing import Resize
from onepix_core.reporting.uploads import held_by_run_file
from onepix_core.ui.attack.replay_file import replay_html
from onepix_core.ui.attack.sharing import show_link
from onepix_core.ui.parts.sent import offer_jpeg
from onepix_core.ui.work import model_store
from onepix_core.ui.work.picture import sample_picture
from onepix_core.ui.work.runs import Run
from onepix_core.ui.work.state import State


def _picture(kind: str, run: Run) -> bytes:
    from onepix_core.reporting import slides

    return (slides.animation if kind == "gif" else slides.slide)(run.result, run.note, run.scene.credit)


PNG, JSON = "Attacked PNG", "Run as JSON"
FILES: dict[str, tuple[str, str, Callable[[Run], bytes | str]]] = {
    PNG: ("attacked.png", "image/png", lambda run: png_bytes(run.result.image)),
    "Slide, 16:9": ("slide.png", "image/png", partial(_picture, "png")),
    "Animated GIF": ("search.gif", "image/gif", partial(_picture, "gif")),
    "Replay as HTML": ("replay.html", "text/html", replay_html),
    JSON: ("run.json", "application/json", lambda run: run.result.to_json()),
}


def offer_files(state: State, shown: Run | None) -> None:
    with st.popover("Download", icon=":material/download:", width="stretch", disabled=shown is None):
        if shown:
            with st.container(width=300):
                _offer_all(shown)
    with st.popover("Share a link", icon=":material/link:", width="stretch", disabled=shown is None):
        if shown:
            with st.container(width=460):
                show_link(shown)
                if shown.setup.picture.sample is None:
                    _offer(JSON, shown, key="instead-of-a-link")
                    st.caption(held_by_run_file(shown.result))
    with st.popover("Open a run", icon=":material/folder_open:", width="stretch"):
        st.file_uploader("A run saved as JSON", key="run_file", on_change=_open_run, args=(state,))


def _offer_all(run: Run) -> None:
    if not run.result.upload:
        _offer(PNG, run)
    elif run.fit:
        offer_jpeg(run)
    else:
        st.caption("A run file does not hold the whole photo. To get the attacked JPEG, attack the photo again.")
    for label in FILES:
        if label != PNG:
            _offer(label, run)
    st.caption(held_by_run_file(run.result))


def _open_run(state: State) -> None:
    """The controls take the run's model, picture and settings."""
    if not (file := st.session_state.run_file):
        return
    try:
        result = Result.from_json(file.getvalue())
    except OnepixError as error:
        state.problems.append(str(error))
        return
    here = model_store.may_load(result.model)
    run = Run.of(result, opened=True)
    state.runs.open(run)
    state.model = result.model if here else state.model
    state.use_picture(run.setup.picture)
    state.settings.take(result.settings, result.goal.target if here else None)


def recognise_opened_picture(state: State, fit: Resize) -> None:
    """A file does not name its picture. Once its model has loaded, a bundled one is known by its pixels."""
    run = state.runs.last
    if not (run and run.opened and run.setup.has_subject_of(state.setup)) or state.picture.sample:
        return
    if key := run.view("sample", lambda: _find_sample(run.result, fit)):
        state.use_picture(sample_picture(key))
        state.runs.last = Run.of(run.result, state.picture, opened=True)
        st.rerun()


def _find_sample(result: Result, fit: Resize) -> str | None:
    for key, sample in (cifar_sample() | photographs()).items():
        same_truth = sample.label not in result.labels or sample.label == result.labels[result.goal.true_class]
        if same_truth and np.array_equal(fit(load_image(sample.path)), result.original):
            return key
    return None


def _offer(label: str, run: Run, key: str | None = None) -> None:
    name, mime, content = FILES[label]
    st.download_button(label, partial(content, run), f"onepix-{name}", mime, key, on_click="ignore", width="stretch")
