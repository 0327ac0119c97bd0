"""`onepix explain`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from onepix_core.cli import inputs
from onepix_core.cli.option_groups import with_groups
from onepix_core.cli.output import JsonOption, emit, progress_bar
from onepix_core.cli.own_model import ModelOptions
from onepix_core.cli.search import SearchOptions
from onepix_core.errors import OnepixError
from onepix_core.models.registry import MODELS, TIMM_PREFIX


@with_groups
def explain(
    source: Annotated[Path, typer.Argument(help="A picture to attack first, or a saved run (.json).")],
    *,
    out: Annotated[Path, typer.Option(help="The figure to write: PNG, SVG or PDF.")],
    model: ModelOptions,
    method: Annotated[
        str, typer.Option(help="gradient, guided-backprop, integrated-gradients, grad-cam or occlusion.")
    ] = "gradient",
    search: SearchOptions,
    as_json: JsonOption = False,
) -> None:
    """Draw an attack's saliency maps, and its ripple through the network. A run names its own built-in model."""
    import numpy as np

    from onepix_core.attacks.result import Result
    from onepix_core.files import read_json
    from onepix_core.images.reading import load_image
    from onepix_core.reporting.verdict import verdict

    given = (
        read_json(Result, source, "a run saved by onepix") if source.suffix.lower() == ".json" else load_image(source)
    )
    inputs.prepare_output(out, inputs.FIGURE_SUFFIXES, source)
    if model.model is None and isinstance(given, Result) and _is_built_in(given.model):
        model = replace(model, model=given.model)
    classifier = model.open()
    from onepix_core.attacks.attack import made_with
    from onepix_core.explain.ripple import ripple
    from onepix_core.explain.saliency import check_method, saliency
    from onepix_core.reporting.explanations import layer_title, ripple_summary
    from onepix_core.reporting.figures import explanation_figure

    check_method(classifier, method)
    if isinstance(given, Result):
        result = given
        if not made_with(result, classifier):
            raise OnepixError(f"This run was made with another model, '{result.model}'; name it with --model.")
    else:
        result = search.run(classifier, given)
    try:
        spread = ripple(classifier, result)
        about_ripple = ripple_summary(spread)
    except OnepixError as no_ripple:  # as for TorchScript, whose saliency can still be drawn
        if not result.edits:
            raise
        spread, about_ripple = None, str(no_ripple)
    with progress_bar("Saliency") as advance:
        maps = saliency(classifier, np.stack([result.original, result.image]), result.goal.true_class, method, advance)
    inputs.write_figure(out, explanation_figure(result, method, maps, spread))
    layers = [
        {"name": layer_title(layer), "attack": float(layer.sizes[0]), "harmless": float(layer.sizes[1])}
        for layer in (spread.layers if spread else [])
    ]
    record = {"out": str(out), "success": result.success, "edits": result.edits, "method": method, "ripple": layers}
    emit(as_json, record, f"{verdict(result)}\n{about_ripple}")


def _is_built_in(name: str) -> bool:
    """A run is a file from anywhere, so the name in it must never lead to a path or to code."""
    from onepix_core.models import car_colour

    return name in (*MODELS, car_colour.NAME) or bool(re.fullmatch(rf"{TIMM_PREFIX}[\w.]+", name))
