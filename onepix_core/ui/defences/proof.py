"""Under a masked model's attack: its five masks, what they prove of this image, and what they do not."""

from typing import TYPE_CHECKING

import numpy as np
import streamlit as st

from onepix_core.arrays import Pixels
from onepix_core.attacks.result import Result
from onepix_core.images.encoding import png_uri
from onepix_core.images.masks import PAIRS, SINGLES, mask_numbers
from onepix_core.models.registry import CERTIFIED_MODEL
from onepix_core.reporting.marks import rings
from onepix_core.reporting.names import model_title
from onepix_core.reporting.proof import EXTENT, mask_picture, why_it_holds_or_not
from onepix_core.search.threat import ONE_PIXEL, Threat
from onepix_core.studies.saved import saved_study
from onepix_core.studies.statistics import grouped, success_rate
from onepix_core.ui.parts.controls import control
from onepix_core.ui.parts.markup import as_text, ringed_figure
from onepix_core.ui.parts.tables import show_table
from onepix_core.ui.work.state import visitor_state

if TYPE_CHECKING:
    from onepix_core.defences.proof import Proof
    from onepix_core.models.classifier import Classifier

SHOWN_SIDE = 32
"""Of a larger image only a part is shown, or the lattices would be too fine to see."""


def proof_of(model: "Classifier", image: Pixels) -> "Proof":
    return _proof(model.name, image, model)


@st.cache_data(max_entries=64, show_spinner="Trying the 15 pairs of masks…")
def _proof(name: str, image: Pixels, _model: "Classifier") -> "Proof":
    from onepix_core.defences.proof import prove

    return prove(_model, image)


def show_proof(model: "Classifier", image: Pixels, old_attack: Result | None) -> None:
    """`old_attack` is the plain model's. If one pixel won it, the masks are shown over that pixel."""
    with control("edits", "beyond", horizontal=True):  # beside the player, which shows what they start
        for threat in saved_study("proof").plan.threats:
            st.button(f"Attack with {threat}", on_click=_ask_for, args=(threat,))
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
    study = saved_study("proof")
    proved = [row for row in study.in_order() if study.clean[row.image, row.model].proved]
    show_table(
        ["Attack", "Covered by the proof", "Proved images fooled, and 95% interval"],
        [
            [str(threat), "Yes" if threat == ONE_PIXEL else "No", success_rate(rows)]
            for threat, rows in grouped(proved, lambda row: row.threat).items()
        ],
    )
    st.caption(
        f"{model_title(CERTIFIED_MODEL)}, is right and proved on {study.proved(CERTIFIED_MODEL).counted} CIFAR-10 "
        f"samples. Hotspot attacked those through the masks, with up to {study.plan.budget:,} tries each."
    )


def _ask_for(threat: Threat) -> None:
    state = visitor_state()
    state.settings.pixels, state.settings.size, state.settings.auto = threat.pixels, threat.size, False
    state.wants_duel = True
