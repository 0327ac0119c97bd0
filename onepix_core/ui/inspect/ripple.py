"""The ripple, as an animation."""

from typing import Any

import streamlit as st

from onepix_core.attacks.result import Result
from onepix_core.explain.ripple import ripple
from onepix_core.images.encoding import png_uri
from onepix_core.models.classifier import Classifier
from onepix_core.reporting.explanations import layer_title, ripple_summary
from onepix_core.reporting.pictures import ripple_frames
from onepix_core.ui.parts.components import web_component
from onepix_core.ui.work.runs import Run

_animation = web_component("ripple")


def show(run: Run, model: Classifier) -> None:
    with st.spinner("Following the change through the network…"):
        data = run.view("ripple", lambda: _payload(model, run.result) | {"key": run.key})
    _animation(key="ripple", data=data)


def _payload(model: Classifier, result: Result) -> dict[str, Any]:
    spread = ripple(model, result)
    last = len(spread.layers) - 1
    return {
        "summary": ripple_summary(spread),
        "titles": [
            "The attack" if result.success else "The closest attempt",
            "The same colour, somewhere harmless" if spread.harmless else "The same colour elsewhere (it fools too)",
        ],
        "layers": [
            {
                "name": f"Layer {number} of {last}: {layer_title(layer)}, {layer.maps.shape[2]}×{layer.maps.shape[1]}",
                "pictures": [png_uri(picture) for picture in frame],
                "sizes": (100 * layer.sizes).tolist(),
            }
            for number, (layer, frame) in enumerate(zip(spread.layers, ripple_frames(spread), strict=True))
        ],
    }
