"""Exact pixels beside dots that were built to survive, both sent through the same handlings."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from onepix_core.attacks.result import Result
from onepix_core.attacks.upload import HandledCopy
from onepix_core.explain.carry_over import TwoKinds, two_kinds
from onepix_core.images.encoding import jpeg_uri
from onepix_core.images.reading import load_image
from onepix_core.models.classifier import Classifier
from onepix_core.reporting.handling import describe
from onepix_core.reporting.uploads import copy_answer, kind_in_words, two_kinds_summary
from onepix_core.ui.parts.progress import progress_in
from onepix_core.ui.work.photo_memory import room_for
from onepix_core.ui.work.runs import Run

NO_PHOTO = "A run file does not hold the whole photo, so the two kinds of attack cannot be compared on it."


def show_two_kinds(run: Run, model: Classifier) -> None:
    """The other kind has to be searched for. A robust attack costs more, so that waits to be asked for."""
    own, asked = run.result, run.view("two kinds asked", lambda: {"yes": run.result.settings.robust})
    if not run.has_photo:
        if own.upload:
            st.header("Each handled copy of the attacked photo", anchor=False)
            st.html(_table([(own, own.upload.copies)]))
        st.caption(NO_PHOTO)
    elif not asked["yes"]:
        st.button("Compare with an attack built to survive an upload", on_click=asked.update, kwargs={"yes": True})
    else:
        both = run.view("two kinds", lambda: _search(run, model))
        st.header(two_kinds_summary(both), anchor=False)
        st.html(_table([(both.plain, both.plain_copies), (both.robust, both.robust_copies)]))
        st.caption(
            f"Your attack is the {'second' if own.settings.robust else 'first'}; the other has the default settings. "
            "Both are painted on the whole photo, and each column trims, shrinks and saves both in the same way."
        )


def _search(run: Run, model: Classifier) -> TwoKinds:
    picture, slot = run.setup.picture, st.empty()
    slot.progress(0.0, "Waiting for your turn…")
    with room_for(picture.area), progress_in(slot, "the other kind of attack") as advance:
        both = two_kinds(model, load_image(picture.data), run.result, advance)
    slot.empty()
    return both


def _table(attacks: Sequence[tuple[Result, Sequence[HandledCopy]]]) -> str:
    def line(result: Result, copies: Sequence[HandledCopy]) -> str:
        kind, finding = map(escape, kind_in_words(result, copies))
        cells = "".join(
            f'<td><div class="card {"fooled" if copy.fooled else "held"}"><img src="{jpeg_uri(copy.picture)}" alt="">'
            f"<small>{escape(copy_answer(result, copy))}</small></div></td>"
            for copy in copies
        )
        return f'<tr><th scope="row"><b>{kind}</b><br>{finding}</th>{cells}</tr>'

    head = "".join(f'<th scope="col">{describe(copy.handling)}</th>' for copy in attacks[0][1])
    table = f"<table><thead><tr><td></td>{head}</tr></thead>{''.join(line(*each) for each in attacks)}</table>"
    return f'<div class="figures kinds" tabindex="0">{table}</div>'
