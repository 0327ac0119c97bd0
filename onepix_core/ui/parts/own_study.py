"""A saved study, or one that the visitor sets up, sees the time of, watches fill in and can stop."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.models.registry import DEFAULT_MODEL, MODELS, OFFERED, is_bundled
from onepix_core.reporting.about import CUT_SHORT, STALE
from onepix_core.reporting.headlines import made_with, method
from onepix_core.reporting.names import model_title, optimizer_title
from onepix_core.reporting.spreadsheets import attacks_csv
from onepix_core.reporting.wording import count
from onepix_core.search.threat import ONE_PIXEL, Threat
from onepix_core.studies.plan import contestants
from onepix_core.studies.saved import BASELINE, FEWEST, THREE_THREATS, SampleStudy, sample_images, saved_study
from onepix_core.studies.study import Study
from onepix_core.ui.hosting import MAX_STUDY_TRIES, MAX_TRIES
from onepix_core.ui.parts.binding import bind, bind_number
from onepix_core.ui.parts.heat_map import show_heat_map
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.model_picker import wait_for_model
from onepix_core.ui.parts.player import WAITING
from onepix_core.ui.work import model_store
from onepix_core.ui.work.jobs import Turn
from onepix_core.ui.work.own_study import OwnStudy, StudyRun
from onepix_core.ui.work.settings import MAX_SEED
from onepix_core.ui.work.state import visitor_state

Kind = Literal["race", "architectures"]
OWN = "own"
SOURCES = {
    "race": {"race-three-pixels": "3 pixels", "race": "The study’s 3 squares", OWN: "Run your own"},
    "architectures": {"architectures-fewest": "Pixels needed", "architectures": "Fixed pixels", OWN: "Run your own"},
}
THREATS = (*THREE_THREATS, Threat(3, 2), Threat(10, 3))
NONE_RIGHT = "Each of these images is already wrong for at least one model, so none was attacked. Choose more."
POLL_SECONDS = 0.5


def choose_study(kind: Kind, title: str, headline: Callable[[Study], str]) -> Study | None:
    """Show the headline and the controls. While there is no result, `title` is the headline and this returns None."""
    own, top = visitor_state().own_studies.setdefault(kind, _first_settings(kind)), st.empty()
    with st.container(horizontal=True, vertical_alignment="center"):
        bind(
            st.segmented_control,
            "Results",
            own,
            "source",
            options=SOURCES[kind],
            format_func=SOURCES[kind].__getitem__,
            wrap=True,
            required=True,
            label_visibility="collapsed",
        )
        label = st.container(width="stretch", key="label")
    study, caveat = _own_study(own, kind) if own.source == OWN else (saved_study(own.source), "")
    top.header(as_text(caveat + headline(study)) if study else title, anchor=False)
    if study:
        label.caption(as_text(method(study)))
    return study


def _first_settings(kind: Kind) -> OwnStudy:
    source = next(iter(SOURCES[kind]))
    if kind == "race":
        model = next(iter(OFFERED), DEFAULT_MODEL)
        racers = ["boundary"] if model in OFFERED and OFFERED[model].gives == "label" else ["hotspot", "de"]
        return OwnStudy([model], [ONE_PIXEL], racers, 20, source)
    return OwnStudy(["resnet18", "mobilenet-v3"], [THREE_THREATS[2]], ["guided"], 8, source, auto=True)


def _own_study(own: OwnStudy, kind: Kind) -> tuple[Study | None, str]:
    """The last result, and any words that must go before its headline."""
    run = own.run
    running = bool(run and run.job.running)
    request = _ask(own, kind, disabled=running)
    buttons = st.container(horizontal=True, vertical_alignment="center")
    if run and running:
        buttons.button("Stop the study", on_click=run.job.stop)
        st.fragment(_show_progress, run_every=POLL_SECONDS)(run, kind)
        return None, ""
    try:
        with buttons:
            _offer_to_start(own, request)
    except OnepixError as error:
        st.error(as_text(error))
    if run is None:
        return None, ""
    old, ended = run.request != request, CUT_SHORT if run.job.cut_short else "It was stopped."
    if old:
        st.warning(STALE)
    st.caption(as_text(made_with(run.request)))
    if run.job.problem:
        st.error(as_text(run.job.problem))
        return None, ""
    if run.result is None:
        st.info(f"{ended} No image was finished." if run.job.turn.stop.is_set() else NONE_RIGHT)
        return None, ""
    buttons.download_button("Results as CSV", attacks_csv(run.result), f"onepix-{kind}.csv", on_click="ignore")
    done, planned = len({row.image for row in run.result.rows}), len(run.result.images)
    if done < planned:
        st.warning(f"{ended} The results and the CSV hold only what was finished: {done} of {planned} images.")
    return run.result, "Earlier result. " * old + "Cut short. " * (done < planned)


def _ask(own: OwnStudy, kind: Kind, *, disabled: bool) -> SampleStudy:
    def choose(
        label: str, field: str, options: Iterable[Any], title: Callable[[Any], str], *, most: int | None
    ) -> None:
        common: dict[str, Any] = {"options": list(options), "format_func": title, "disabled": disabled}
        if most == 1:
            first = {field: getattr(own, field)[0]}
            bind(st.selectbox, label, first, field, store=lambda one: setattr(own, field, [one]), width=210, **common)
        else:
            bind(st.multiselect, label, own, field, max_selections=most, **common)

    with st.container(horizontal=True, vertical_alignment="bottom", key="own-study"):
        if kind == "race":
            choose("Model to study", "models", dict.fromkeys([*OFFERED, *MODELS]), _with_download, most=1)
            choose("Optimizers", "optimizers", contestants(), optimizer_title, most=None)
            choose("Edits to try", "threats", THREATS, str, most=1)
        else:
            choose("Models", "models", (name for name in MODELS if not is_bundled(name)), _with_download, most=None)
            bind(st.toggle, "Find the fewest pixels", own, "auto", disabled=disabled)
            if not own.auto:
                choose("Edits to try", "threats", THREATS, str, most=3)
            choose("Optimizer", "optimizers", contestants(), optimizer_title, most=1)
        samples = len(sample_images(own.models))
        own.images, own.budget = min(own.images, samples), min(own.budget, MAX_TRIES())
        bind_number("Images", own, "images", (1, samples), width=110, disabled=disabled)
        bind_number("Tries each", own, "budget", (1, MAX_TRIES()), step=100, width=130, disabled=disabled)
        bind_number("Study seed", own, "seed", (0, MAX_SEED), width=110, disabled=disabled)
    optimizers = dict.fromkeys([*own.optimizers, BASELINE]) if kind == "race" else own.optimizers
    threats = (FEWEST,) if own.auto else tuple(own.threats)
    return SampleStudy(tuple(own.models), threats, tuple(optimizers), own.budget, own.images, own.seed)


def _with_download(name: str) -> str:
    return model_title(name) + (f" ({MODELS[name].download_mb} MB)" if name in MODELS and not is_bundled(name) else "")


def _offer_to_start(own: OwnStudy, request: SampleStudy) -> None:
    """The last result stays until another study starts."""
    if own.estimate and own.estimate[0] == request:
        if st.button("Start the study", type="primary"):
            own.run, own.estimate = StudyRun(request, list(map(wait_for_model, request.models))), None
            st.rerun()
        st.markdown(f"**At most about {_duration(own.estimate[1])}**, and less where attacks succeed early.")
    elif st.button("Estimate the time", type="primary", disabled=not request.most_tries):
        own.estimate = request, _longest_seconds(request)
        st.rerun()


def _longest_seconds(request: SampleStudy) -> float:
    if request.most_tries > MAX_STUDY_TRIES():
        raise OnepixError(
            f"This study could take {request.most_tries:,} tries in all, and the host allows {MAX_STUDY_TRIES():,}; "
            "choose fewer images or tries."
        )
    model_store.forget_failures()
    models = list(map(wait_for_model, request.models))
    from onepix_core.studies.estimate import longest_seconds

    with st.spinner("Timing a few tries…"), Turn().seat():
        return longest_seconds(request.plan(models), models, request.collection)


def _show_progress(run: StudyRun, kind: Kind) -> None:
    if not run.job.running:
        st.rerun()
    seated = run.job.turn.seated.is_set()
    if run.study and run.study.total:
        done = f"{len(run.study.rows):,} of {run.study.total:,} attacks"
        st.progress(len(run.study.rows) / run.study.total, done if seated else f"{done}. {WAITING}")
        show_heat_map(run.study, f"own-{kind}", can_open=False)
    else:
        st.progress(0.0, "Looking at the images…" if seated else WAITING)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return count(max(1, round(seconds)), "second")
    return count(round(seconds / 60), "minute") if seconds < 5400 else count(round(seconds / 3600), "hour")
