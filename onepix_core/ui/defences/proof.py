"""Under a masked model's attack: its five masks, what they prove of this image, and what they do not."""

from typing import TYPE_CHECKING

import numpy as np
import streamlit as st

from onepix_core.arrays import Pixels
from onepix_core.attacks.result import Result
from onepix_core.images.encoding import png_uri
from onepix_core.images.masks import PAIRS, SINGLES, mask_numbers
from onepix_core.reporting.marks import rings
from onepix_core.reporting.proof import EXTENT, mask_picture, why_it_holds_or_not
from onepix_core.search.threat import ONE_PIXEL, Threat
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.markup import as_text, ringed_figure
from onepix_core.ui.work.state import visitor_state

if TYPE_CHECKING:
    from onepix_core.defences.proof import Proof
    from onepix_core.models.classifier import Classifier

SHOWN_SIDE = 32
"""Of a larger image only a part is shown, or the lattices would be too fine to see."""
OFFERED = (ONE_PIXEL, Threat(2, 1), Threat(1, 3))
ASKED = "attack-both-asked"
"""In the session's state, when a button here has asked for an attack."""


def proof_of(model: "Classifier", image: Pixels) -> "Proof":
    return _proof(model.name, image, model)


@st.cache_data(max_entries=64, show_spinner="Trying the 15 pairs of masks…")
def _proof(name: str, image: Pixels, _model: "Classifier") -> "Proof":
    from onepix_core.defences.proof import prove

    return prove(_model, image)


def show_proof(model: "Classifier", image: Pixels, old_attack: Result | None) -> None:
    """`old_attack` is the plain model's. If one pixel won it, the masks are shown over that pixel."""
    proof = proof_of(model, image)
    title = "Why no single pixel can change this answer" if proof.holds else "Why this image has no proof"
    st.subheader(title, anchor=False)
    one_pixel = old_attack and old_attack.success and old_attack.changed_pixels == 1 == old_attack.threat.size
    st.html(_five_masks(model, image, old_attack if one_pixel else None))
    ringed = " The ring marks the pixel that fooled the plain model." if one_pixel else ""
    st.markdown(as_text(why_it_holds_or_not(proof, model.labels) + ringed))
    _show_beyond_the_proof()


def _five_masks(model: "Classifier", image: Pixels, attack: Result | None) -> str:
    image, size = attack.image if attack else image, np.array(image.shape[:2])
    place = np.array([attack.edits[0].y, attack.edits[0].x]) if attack else size // 2
    side = np.minimum(size, SHOWN_SIDE)
    top, left = (place - side // 2).clip(0, size - side)
    ring = rings(np.array([place[::-1] - (left, top) + 0.5]), side.tolist()) if attack else ""
    answers, figures = proof_of(model, image).views, ""
    for mask, pair in enumerate(SINGLES):
        hides = attack and mask_numbers(model.input_size)[*place] == mask
        caption = f"Mask {mask + 1}{' hides it' if hides else ''}: {answers[PAIRS.index(pair)].label(model.labels)}"
        shown = mask_picture(image, pair)[top:, left:][: side[0], : side[1]]
        figures += ringed_figure(png_uri(shown), f"The image under mask {mask + 1}", caption, ring)
    return f'<div class="saliency" style="flex-wrap: wrap">{figures}</div>'


def _show_beyond_the_proof() -> None:
    st.subheader("What is not proved", anchor=False)
    st.markdown(EXTENT)
    with control("edits", "beyond", horizontal=True):
        for threat in OFFERED:
            st.button(f"Attack with {threat}", on_click=_ask_for, args=(threat,))


def _ask_for(threat: Threat) -> None:
    settings = visitor_state().settings
    settings.pixels, settings.size, settings.auto = threat.pixels, threat.size, False
    st.session_state[ASKED] = True
