"""The attacked image after everyday handling, and on other models."""

from functools import partial
from html import escape

import streamlit as st

from onepix_core.attacks.result import Result
from onepix_core.errors import OnepixError
from onepix_core.explain.carry_over import HANDLINGS, Transfer, transfer
from onepix_core.images.encoding import png_uri
from onepix_core.models.class_names import is_imagenet
from onepix_core.models.classifier import Classifier
from onepix_core.models.loading import bundled_peers
from onepix_core.models.registry import MODELS
from onepix_core.reporting.explanations import HANDLING_TITLES, OWN_ANSWER_NOTE, handlings_summary, transfer_verdict
from onepix_core.reporting.wording import named
from onepix_core.ui.inspect.two_kinds import show_two_kinds
from onepix_core.ui.parts.binding import bind
from onepix_core.ui.parts.model_picker import show_problem, wait_for_model
from onepix_core.ui.work.runs import Run


def show(run: Run, model: Classifier) -> None:
    if not run.result.settings.robust:
        _show_everyday_changes(run, model)
    both_kinds = st.container()
    _show_other_models(run, model)
    with both_kinds:
        show_two_kinds(run, model)


def _show_everyday_changes(run: Run, model: Classifier) -> None:
    with st.spinner("Saving, shifting and resizing…"):
        trials = run.view("handling", lambda: {name: transfer(model, run.result, name) for name in HANDLINGS})
    st.header(handlings_summary(run.result, trials.values()), anchor=False)
    cards = (_card(HANDLING_TITLES[name], trial, run.result, with_image=True) for name, trial in trials.items())
    st.html(f'<div class="cards">{"".join(cards)}</div>')


def _show_other_models(run: Run, model: Classifier) -> None:
    height, width = model.input_size
    peers = run.view("peers", lambda: _peers(model))
    if not peers:
        st.caption(f"No other built-in model takes {width}×{height} images of these classes.")
        return
    chosen = run.view("chosen peers", lambda: {"names": [name for name, downloaded in peers.items() if downloaded]})
    bind(
        st.pills,
        f"Other models that take {width}×{height} images",
        chosen,
        "names",
        options=peers,
        selection_mode="multi",
        wrap=True,
        format_func=lambda name: (
            MODELS[name].title + ("" if peers[name] else f" (download {MODELS[name].download_mb} MB)")
        ),
    )
    if not run.result.labelled:
        st.caption(OWN_ANSWER_NOTE)
    slot, cards = st.empty(), ""
    for name in chosen["names"]:
        try:
            trial = run.view(("on", name), partial(_try_on, name, run))
            cards += _card(MODELS[name].title, trial, run.result, with_image=False)
        except OnepixError as error:
            show_problem(error, name)
        slot.html(f'<div class="cards">{cards}</div>')


def _peers(model: Classifier) -> dict[str, bool]:
    """The other models for these images and classes, and whether each is on this computer."""
    if not is_imagenet(model.labels):
        return dict.fromkeys(bundled_peers(model), True)
    from onepix_core.models.pretrained import imagenet_peers

    return imagenet_peers(model)


def _try_on(name: str, run: Run) -> Transfer:
    return transfer(wait_for_model(name), run.result)


def _card(title: str, trial: Transfer, result: Result, *, with_image: bool) -> str:
    attacked, clean = (escape(named(result.labels, each, brackets=False)) for each in (trial.attacked, trial.clean))
    image = f'<img src="{png_uri(trial.image)}" alt="The attacked image: {title}">' if with_image else ""
    return (
        f'<div class="card {trial.outcome}">{title}{image}<b>{transfer_verdict(result, trial)}</b>'
        f"<small>Attacked: {attacked}<br>Clean: {clean}</small></div>"
    )
