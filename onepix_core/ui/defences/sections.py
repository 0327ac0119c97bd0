"""The finer results of a lab: each attacker, the replayed attacks and the averaged maps."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from onepix_core.images.encoding import png_uri
from onepix_core.reporting.lab.summary import ATTACKERS, lab_title
from onepix_core.reporting.palette import heat_colours
from onepix_core.search.threat import ONE_PIXEL, Threat
from onepix_core.studies.lab.attackers import HOTSPOT, THOROUGH
from onepix_core.studies.lab.results import LabModel
from onepix_core.ui.parts.markup import as_text, ringed_figure
from onepix_core.ui.parts.tables import show_table


def show_attackers(models: Sequence[LabModel]) -> None:
    st.subheader("Each attacker", anchor=False)
    st.caption("A defence is as weak as its worst row. To beat the censor, an attack must also go unflagged.")

    def cells(threat: Threat, attackers: Sequence[str]) -> list[str]:
        rates = (model.fooled(threat, attackers) for model in models)
        return [f"{rate.counted} ({rate.percent})" if rate.total else "not run" for rate in rates]

    studies = sorted(models[0].runs[0].studies, key=lambda study: study.threat.area)
    rows = [
        [f"{s.threat}: {ATTACKERS.get(s.attacker, s.attacker)}", f"{s.budget:,}", *cells(s.threat, [s.attacker])]
        for s in studies
    ]
    if any(study.attacker in THOROUGH for study in studies):
        either = [f"{ONE_PIXEL}: either of these two", "", *cells(ONE_PIXEL, THOROUGH)]
        rows.insert(sum(study.threat == ONE_PIXEL for study in studies), either)
    show_table(["Images fooled", "Tries", *(lab_title(model.name) for model in models)], rows)


def show_replays(models: Sequence[LabModel], threat: Threat) -> None:
    found = [
        (model, each)
        for model in models
        for each in model.runs[0].replays
        if (each.attacker, each.threat) == (HOTSPOT, threat)
    ]
    if not found:
        return
    st.subheader("Why replaying old attacks flatters", anchor=False)
    st.caption(
        f"The attacks with {threat} that hotspot found for the plain model, against searches through each defence."
    )
    show_table(
        ["Images fooled", "Old attacks, replayed", "The same search, run again", "Any attacker who knows"],
        [
            [lab_title(model.name), replay.fooled, model.fooled(threat, [HOTSPOT]), model.fooled(threat)]
            for model, replay in found
        ],
    )
    for model, replay in found:
        if replay.flagged:
            alarms = model.runs[0].false_alarms
            st.caption(f"The censor flags {replay.flagged} of the old attacks that worked, and {alarms} clean images.")


def show_maps(models: Sequence[LabModel], source: str) -> None:
    st.subheader("Where the edits land, and where the network looks", anchor=False)
    maps, words = st.columns([3, 2])
    titles = {lab_title(model.name): model for model in models}
    model = titles[words.selectbox("Model shown", titles, key=f"maps-{source}")]
    figures = ""
    for field, caption in (
        ("landings", "Where the three 2×2 squares land"),
        ("attention", "Mean guided backpropagation"),
    ):
        if found := [heat for run in model.attacked if (heat := getattr(run, field)) is not None]:
            mean = np.mean(found, axis=0)
            figures += ringed_figure(
                png_uri(heat_colours(mean, mean.max())), f"{caption}, for {lab_title(model.name)}", caption
            )
    maps.html(f'<div class="saliency large maps">{figures}</div>')
    images = len(model.attacked[0].images)
    words.markdown(
        f"Both are averaged over {images} images; brighter is more. The edits count whether or not they were enough, "
        "and hotspot starts with a pull to the centre. Any grid in the second map is the first layer’s stride."
    )
    if model.attacked[0].attention is None:
        words.caption(as_text("Guided backpropagation needs ReLU and gradients, which this model does not offer."))
