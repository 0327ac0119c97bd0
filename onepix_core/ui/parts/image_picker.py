"""Choose a picture: from the gallery or CIFAR-10, by upload, or with the camera."""

from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Self

import streamlit as st

from onepix_core.arrays import Pixels
from onepix_core.errors import OnepixError
from onepix_core.images.encoding import thumbnail_uri
from onepix_core.images.gallery import cifar_sample, find_sample, photographs
from onepix_core.images.reading import MAX_MEGABYTES, load_image
from onepix_core.images.resizing import Resize
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.work.visitor import camera_allowed

SAMPLE_SETS = {"CIFAR-10": cifar_sample, "Photos": photographs}
PANEL_HEIGHT = 188
PHOTO_SIDE = 256
THUMBNAILS = 120
NO_CAMERA = "Browsers allow the camera only on HTTPS, and this address is plain HTTP. Take a photo and upload it."
_thumbnails = web_component("thumbnails")


@dataclass(frozen=True)
class Picture:
    """Keeps the file's bytes and not its pixels, which for a phone photo are ten times as many."""

    key: str
    data: bytes
    photo_uri: str
    credit: str = ""
    label: str | None = None
    _fitted: dict[Resize, Pixels] = field(default_factory=dict)

    @classmethod
    def read(cls, key: str, data: bytes, fit: Resize | None, credit: str = "", label: str | None = None) -> Self:
        pixels = load_image(data)
        return cls(key, data, thumbnail_uri(pixels, PHOTO_SIDE), credit, label, {fit: fit(pixels)} if fit else {})

    @property
    def sample(self) -> str | None:
        """Its key, if it is bundled."""
        return self.key if self.credit else None

    def fitted(self, fit: Resize) -> Pixels:
        if fit not in self._fitted:
            self._fitted[fit] = fit(load_image(self.data))
        return self._fitted[fit]


def choose_sample(key: str) -> None:
    st.session_state.picture = _sample_picture(key)
    st.session_state.source = next(name for name, samples in SAMPLE_SETS.items() if key in samples())


def pick_image() -> Picture:
    """The chosen picture changes only when another has been read, so a bad file loses nothing."""
    source = st.segmented_control(
        "Image",
        [*SAMPLE_SETS, "Upload", "Camera"],
        key="source",
        required=True,
        width="stretch",
        persist_state="session",
    )
    problem = st.session_state.pop("upload_problem", None)
    with st.container(height="content" if source == "Camera" and camera_allowed() else PANEL_HEIGHT, border=False):
        if problem:
            st.error(as_text(problem))
        if source == "Upload" or (source == "Camera" and not camera_allowed()):
            label = f"A JPEG, PNG, HEIC or other picture of up to {MAX_MEGABYTES} MB"
            label = label if source == "Upload" else NO_CAMERA
            st.file_uploader(label, key="upload", on_change=_take_file, args=("upload",))
        elif source == "Camera":
            st.camera_input(
                "Camera", key="camera", on_change=_take_file, args=("camera",), label_visibility="collapsed"
            )
        else:
            _thumbnails(
                key="thumbnails",
                data={
                    "set": source,
                    "items": _thumbnail_items(source),
                    "chosen": st.session_state.picture.key,
                },
                on_pick_change=lambda: choose_sample(st.session_state.thumbnails.pick),
            )
    picture: Picture = st.session_state.picture
    return picture


def _take_file(widget: str) -> None:
    if file := st.session_state[widget]:
        try:
            st.session_state.picture = Picture.read(file.file_id, file.getvalue(), st.session_state.get("last_fit"))
        except OnepixError as error:
            st.session_state.upload_problem = str(error)


@lru_cache(maxsize=64)
def _sample_picture(key: str) -> Picture:
    sample = find_sample(key)
    return Picture.read(key, sample.path.read_bytes(), None, sample.credit, sample.label)


@cache
def _thumbnail_items(source: str) -> list[dict[str, str]]:
    return [
        {"key": key, "name": sample.subject, "uri": thumbnail_uri(load_image(sample.path), 96)}
        for key, sample in list(SAMPLE_SETS[source]().items())[:THUMBNAILS]
    ]
