"""The end of a robust attack: the photo before and after, its handled copies, and the file to take away."""

from typing import Any

import streamlit as st

from onepix_core.attacks.result import Result
from onepix_core.attacks.upload import Upload
from onepix_core.images.encoding import jpeg_uri
from onepix_core.reporting.handling import describe
from onepix_core.reporting.uploads import copies_summary, copy_answer
from onepix_core.reporting.wording import named
from onepix_core.ui.work.photo_pair import PhotoPair
from onepix_core.ui.work.runs import Run

BLOCKY_BELOW = 100


def sent_view(result: Result, upload: Upload, photos: PhotoPair | None) -> dict[str, Any]:
    """Without `photos`, as for a run from a file, the model's small views stand in."""
    what = "The photo" if photos else "The model’s view of the photo"
    before, after = photos or PhotoPair.of(result.original, result.image)
    sides = (("Before", before, result.clean), ("After", after, result.attacked))
    return {
        "photos": [
            {
                "uri": uri,
                "alt": f"{what}, {title.lower()} the attack",
                "blocky": max(upload.photo_size if photos else result.original.shape) < BLOCKY_BELOW,
                "words": f"{title}: {named(result.labels, answer, brackets=False)}",
                "wrong": not answer.rejected and int(answer.classes) != result.goal.true_class,
            }
            for title, uri, answer in sides
        ],
        "summary": copies_summary(result, upload),
        "copies": [
            {
                "uri": jpeg_uri(copy.picture),
                "alt": "",
                "blocky": max(copy.picture.shape) < BLOCKY_BELOW,
                "words": copy_answer(result, copy),
                "how": describe(copy.handling),
                "wrong": copy.fooled,
            }
            # The strip scrolls, and the copies that failed must not be the ones out of sight.
            for copy in sorted(upload.copies, key=lambda copy: copy.fooled)
        ],
    }


def offer_jpeg(run: Run) -> None:
    name, mime = "onepix-attacked.jpg", "image/jpeg"
    st.download_button("Attacked photo, JPEG", run.attacked_jpeg, name, mime, on_click="ignore", width="stretch")
    st.caption("At full size, with no location or other metadata.")
