"""The saved study: its table beside the original's, each experiment's charts, and the loss weightings."""

from functools import cache

import numpy as np
import streamlit as st

from onepix_core.arrays import Floats
from onepix_core.colour.experiments import ROWS
from onepix_core.colour.figures import COMMONEST, MEDIAN, NETWORK, ColourStudy
from onepix_core.colour.recogniser import NAME
from onepix_core.colour.schemes import CELLS, SCHEMES
from onepix_core.colour.weightings import WEIGHTINGS, loss_targets, loss_weights
from onepix_core.images.encoding import png_uri
from onepix_core.paths import ASSETS
from onepix_core.reporting.colour import charts, summary
from onepix_core.reporting.marks import rings
from onepix_core.ui.parts.charts import show_charts
from onepix_core.ui.parts.markup import as_text, ringed_figure
from onepix_core.ui.parts.tables import show_table

GAP_COLOUR = (60, 110, 170)
A_RED = np.array([[45.0, 57, 28]])


@cache
def _saved() -> ColourStudy:
    return ColourStudy.model_validate_json((ASSETS / "studies" / "colour.study.json").read_bytes())


def show_results() -> None:
    study = _saved()
    ours = study.rows[NAME]
    ratio = ours.errors[MEDIAN].median / ours.errors[NETWORK].median
    closer = f"comes {ratio:.1f} times as close to the paint as the box’s median does"
    st.header(f"It names {ours.names.percent} of cars right, and {closer}", anchor=False)
    st.caption(
        f"On {ours.cars:,} validation photographs of VCoR (Kezebou and others), whose names are its authors’. The true "
        "colours are derived: a program placed each colour box. Errors are CIELAB distances; about 2 is just visible."
    )
    st.subheader("The study’s experiments, and ours", anchor=False)
    show_table(*summary.against_the_study(study))
    st.caption(
        "The study’s AUCs are on other data, so compare their order and not their size. AUC flatters: always "
        f"predicting the commonest colours gets {ours.roc[COMMONEST].pooled:.2f}. From (a) on, the rows are LAB-810 "
        "with sigmoid. Each is one training. The last row also has a larger input, more epochs and synthetic cars, "
        "and its names steer the network; in the others they are only read off."
    )
    st.subheader("What each loss cares about", anchor=False)
    st.caption(
        "For a red car, ringed. The ten tiles go from dark to light, each with grey in its middle. Brighter is more."
    )
    st.html(_weightings())
    st.subheader("One experiment, closely", anchor=False)
    key = st.selectbox("Experiment", list(study.rows), len(study.rows) - 1, lambda key: ROWS[key].title, width=340)
    st.markdown("\n".join(f"- {as_text(sentence)}" for sentence in summary.sentences(study.rows[key])))
    show_table(*summary.against_baselines(study.rows[key]))
    show_charts(*charts.of_evaluation(study.rows[key]))


@cache
def _weightings() -> str:
    scheme = SCHEMES["lab810"]

    def tiled(values: Floats) -> Floats:
        """The ten planes of lightness in two rows, with a line of NaN after each."""
        planes = values.reshape(2, -1, CELLS, CELLS).swapaxes(2, 3)[:, :, ::-1].astype(float)
        spaced = np.pad(planes, ((0, 0), (0, 0), (0, 1), (0, 1)), constant_values=np.nan)
        return np.vstack([np.hstack(list(row)) for row in spaced])[:-1, :-1]

    ((y, x),) = np.argwhere(tiled(loss_targets(scheme, A_RED)) == 1).tolist()

    def picture(title: str, values: Floats) -> str:
        tiles = tiled(values / values.max())[..., None]
        greys = np.where(np.isnan(tiles), GAP_COLOUR, 255 * tiles).astype(np.uint8)
        return ringed_figure(png_uri(greys), title, title, rings(np.array([(x, y)]) + 0.5, greys.shape))

    weights = [picture(title, loss_weights(scheme, A_RED, key)) for key, (title, _) in WEIGHTINGS.items()]
    soft = [
        picture(row.title, loss_targets(scheme, A_RED, row.settings["soft"]))
        for row in ROWS.values()
        if "soft" in row.settings
    ]
    return f'<div class="saliency weightings">{"".join(weights + soft)}</div>'
