"""A proof in words and pictures, the same on pages and on the command line."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.images.masks import PAIRS, Pair, hidden_by

if TYPE_CHECKING:
    from onepix_core.defences.proof import Proof

EXTENT = (
    "A proof is for one pixel of the model’s input, on this image and this model. "
    "It says nothing of two pixels, of a square, or of whether the answer is right."
)


def proof_in_words(proof: "Proof", labels: Sequence[str]) -> str:
    label = labels[proof.answer]
    if proof.holds:
        return f"Proved: no single pixel, of any colour, can change the answer “{label}”."
    return (
        f"Not proved: only {proof.agreeing.sum()} of the {len(PAIRS)} pairs of masks clearly give the answer "
        f"“{label}”. One pixel may or may not change it."
    )


def mask_picture(image: Pixels, pair: Pair) -> Pixels:
    """`image` (h, w, 3) with the pixels that these masks hide in black."""
    picture: Pixels = np.where(hidden_by(pair, image.shape[:2])[..., None], 0, image)
    return picture


def proofs_in_all(holding: Sequence[bool], model: str, *, masks_added: bool) -> str:
    """What closes a list of proofs: how many hold, and of what."""
    words = [f"Proved for {sum(holding):,} of {len(holding):,} images."] * (len(holding) > 1) + [EXTENT]
    if masks_added:
        words.append(f"The model here is {model}: nothing is proved of it without --defence masking.")
    return " ".join(words)


def why_it_holds_or_not(proof: "Proof", labels: Sequence[str]) -> str:
    """To go with pictures of the five masks."""
    masks = "Every pixel is hidden by one of five masks. Hidden pixels are black here; the model gets them filled in."
    if not proof.holds:
        return f"{masks} A proof needs one answer under all {len(PAIRS)} pairs. {proof_in_words(proof, labels)}"
    return (
        f"{masks} On the clean image, all {len(PAIRS)} pairs of masks say “{labels[proof.answer]}”. Whichever pixel is "
        "changed, the mask that hides it still says so, alone and paired with any other. No mask that disagrees can do "
        "that, so it wins."
    )
