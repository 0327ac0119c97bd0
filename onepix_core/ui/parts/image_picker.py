"""Choose a picture: from the gallery or CIFAR-10, by upload, or with the camera."""

from functools import cache
from typing import get_args

import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.images.encoding import thumbnail_uri
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.images.reading import MAX_MEGABYTES, load_image
from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.work.picture import Picture, sample_picture
from onepix_core.ui.work.state import Source, State
from onepix_core.ui.work.visitor import camera_allowed

SAMPLE_SETS = {"CIFAR-10": cifar_sample, "Photos": photographs}
PANEL_HEIGHT = 188
THUMBNAILS = 120
NO_CAMERA = "Browsers allow the camera only on HTTPS, and this address is plain HTTP. Take a photo and upload it."
_thumbnails = web_component("thumbnails")


def pick_image(state: State) -> None:
    """The chosen picture changes only when another has been read, so a bad file loses nothing."""

    def take_file(widget: str) -> None:
        if file := st.session_state[widget]:
            try:
                state.picture = Picture.read("your picture", file.getvalue(), state.fit)
            except OnepixError as error:
                state.problems.append(str(error))

    bind(st.segmented_control, "Image", state, "source", options=get_args(Source), required=True, width="stretch")
    source = state.source
    with st.container(height="content" if source == "Camera" and camera_allowed() else PANEL_HEIGHT, border=False):
        if source == "Upload" or (source == "Camera" and not camera_allowed()):
            label = f"A JPEG, PNG, HEIC or other picture of up to {MAX_MEGABYTES} MB"
            label = label if source == "Upload" else NO_CAMERA
            st.file_uploader(label, key="upload", on_change=take_file, args=("upload",))
        elif source == "Camera":
            st.camera_input("Camera", key="camera", on_change=take_file, args=("camera",), label_visibility="collapsed")
        else:
            _thumbnails(
                key="thumbnails",
                data={"set": source, "items": _thumbnail_items(source), "chosen": state.picture.key},
                on_pick_change=lambda: state.use_picture(sample_picture(st.session_state.thumbnails.pick)),
            )


@cache
def _thumbnail_items(source: str) -> list[dict[str, str]]:
    return [
        {"key": key, "name": sample.subject, "uri": thumbnail_uri(load_image(sample.path), 96)}
        for key, sample in list(SAMPLE_SETS[source]().items())[:THUMBNAILS]
    ]
