"""The finer results of a lab: each attacker, the replayed attacks, the claims and the averaged maps."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from onepix_core.images.encoding import png_uri
from onepix_core.reporting.lab.summary import Line
from onepix_core.reporting.palette import heat_colours
from onepix_core.search.threat import Threat
from onepix_core.studies.claims import Claim
from onepix_core.studies.lab.results import Finding, fooled
from onepix_core.studies.lab.trials import HOTSPOT, PIXEL, THOROUGH
from onepix_core.ui.parts.claims import show_claims
from onepix_core.ui.parts.markup import as_text, ringed_figure
from onepix_core.ui.parts.tables import show_table


def show_attackers(lines: Sequence[Line]) -> None:
    st.subheader("Each attacker", anchor=False)
    st.caption("A defence is as weak as its worst row. To beat the censor, an attack must also go unflagged.")

    def cells(edits: Threat, attackers: Sequence[str]) -> list[str]:
        rates = (fooled(line.runs, edits, attackers) for line in lines)
        return [f"{rate.counted} ({rate.percent})" if rate.total else "not run" for rate in rates]

    outcomes = sorted(lines[0].runs[0].outcomes, key=lambda outcome: outcome.edits.area)
    rows = [[f"{o.edits}: {o.attacker}", f"{o.budget:,}", *cells(o.edits, [o.attacker])] for o in outcomes]
    if any(outcome.attacker in THOROUGH for outcome in outcomes):
        rows.insert(
            sum(o.edits == PIXEL for o in outcomes), [f"{PIXEL}: either of these two", "", *cells(PIXEL, THOROUGH)]
        )
    show_table(["Images fooled", "Tries", *(line.title for line in lines)], rows)


def show_replays(lines: Sequence[Line], edits: Threat) -> None:
    found = [
        (line, each)
        for line in lines
        for each in line.runs[0].replays
        if (each.attacker, each.edits) == (HOTSPOT, edits)
    ]
    if not found:
        return
    st.subheader("Why replaying old attacks flatters", anchor=False)
    st.caption(
        f"The attacks with {edits} that hotspot found for the plain model, against searches through each defence."
    )
    show_table(
        ["Images fooled", "Old attacks, replayed", "The same search, run again", "Any attacker who knows"],
        [
            [line.title, replay.fooled, fooled(line.runs, edits, [HOTSPOT]), line.fooled(edits)]
            for line, replay in found
        ],
    )
    for line, replay in found:
        if replay.flagged:
            alarms = line.runs[0].false_alarms
            st.caption(f"The censor flags {replay.flagged} of the old attacks that worked, and {alarms} clean images.")


def show_findings(findings: Sequence[Finding]) -> None:
    show_claims(*(Claim(finding.text, finding.in_words, finding.evidence) for finding in findings))


def show_maps(lines: Sequence[Line], source: str) -> None:
    st.subheader("Where the edits land, and where the network looks", anchor=False)
    maps, words = st.columns([3, 2])
    titles = {line.title: line for line in lines}
    line = titles[words.selectbox("Model shown", titles, key=f"maps-{source}")]
    figures = ""
    for field, caption in (
        ("landings", "Where the three 2×2 squares land"),
        ("attention", "Mean guided backpropagation"),
    ):
        if found := [heat for run in line.attacked if (heat := getattr(run, field)) is not None]:
            mean = np.mean(found, axis=0)
            figures += ringed_figure(png_uri(heat_colours(mean, mean.max())), f"{caption}, for {line.title}", caption)
    maps.html(f'<div class="saliency large maps">{figures}</div>')
    images = len(line.attacked[0].images)
    words.markdown(
        f"Both are averaged over {images} images; brighter is more. The edits count whether or not they were enough, "
        "and hotspot starts with a pull to the centre. Any grid in the second map is the first layer’s stride."
    )
    if line.attacked[0].attention is None:
        words.caption(as_text("Guided backpropagation needs ReLU and gradients, which this model does not offer."))
