"""The saved study, or one that the visitor sets up, sees the time of, watches fill in and can stop."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.models.registry import MODELS, OFFERED, is_bundled
from onepix_core.reporting.names import model_title, optimizer_title
from onepix_core.reporting.spreadsheets import attacks_csv
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.reporting.wording import count
from onepix_core.search.threat import Threat
from onepix_core.studies import saved
from onepix_core.studies.plan import contestants
from onepix_core.studies.saved import SampleStudy
from onepix_core.studies.study import Study
from onepix_core.ui.hosting import MAX_STUDY_TRIES, MAX_TRIES
from onepix_core.ui.parts.heat_map import show_heat_map
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.model_picker import wait_for_model
from onepix_core.ui.parts.player import WAITING
from onepix_core.ui.work import model_store
from onepix_core.ui.work.jobs import Turn
from onepix_core.ui.work.settings import MAX_SEED
from onepix_core.ui.work.visitor_job import VisitorJob

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

Kind = Literal["race", "architectures"]
BASELINE = "random"
"""It takes part in every race."""
THREATS = (*saved.THREE_THREATS, Threat(3, 2), Threat(10, 3))
NONE_RIGHT = "Each of these images is already wrong for at least one model, so none was attacked. Choose more."
POLL_SECONDS = 0.5


@dataclass
class _OwnStudy:
    request: SampleStudy
    models: list["Classifier"]
    seconds: float
    job: VisitorJob | None = None
    study: Study | None = None

    def run(self, turn: Turn) -> None:
        from onepix_core.studies.engine import run_study

        plan, images, show = self.request.plan(self.models), self.request.collection, partial(setattr, self, "study")
        run_study(plan, self.models, images, stop=turn.stop, pause=turn.pause, on_start=show)


def choose_study(kind: Kind) -> Study | None:
    """None while the visitor's own study is being set up or run."""
    with st.container(horizontal=True, vertical_alignment="center"):
        source = st.segmented_control(
            "Results",
            ("Saved results", "Run your own"),
            default="Saved results",
            required=True,
            key=f"{kind}-source",
            label_visibility="collapsed",
            persist_state="session",
        )
        label = st.container(width="stretch", key="label")
    try:
        study = saved.saved_study(kind) if source == "Saved results" else _own_study(kind)
    except OnepixError as error:
        st.error(as_text(error))
        return None
    if study:
        label.caption(as_text(_label(study)))
    return study


def _label(study: Study) -> str:
    plan, found = study.plan, len({clean.image for clean in study.header.clean})
    used = len({row.image for row in study.finished_rows()})
    right = "every model gets" if len(plan.models) > 1 else f"{model_title(plan.models[0].name)} gets"
    kind = "CIFAR-10 test images" if study.header.clean[0].image.isdecimal() else "gallery photos, model-labelled"
    by = f" by {optimizer_title(next(iter(plan.optimizers)))}" if len(plan.optimizers) == 1 else ""
    finished = "" if used == len(study.images) else f"; {used} were finished"
    return (
        f"Of {found} {kind}, the {len(study.images)} that {right} right{finished}. "
        f"Up to {plan.budget:,} tries an attack{by}, seed {plan.seeds[0]}. {ATTACKER_NOTE}"
    )


def _own_study(kind: Kind) -> Study | None:
    own: _OwnStudy | None = st.session_state.get(f"own {kind}")
    running = bool(own and own.job and own.job.running)
    request = _ask(kind, disabled=running)
    with st.container(horizontal=True, vertical_alignment="center"):
        if own and own.job and running:
            st.button("Stop the study", on_click=own.job.stop)
        elif own and own.request == request and not own.job:
            if st.button("Start the study", type="primary"):
                own.job = VisitorJob.start(own.run)
                st.rerun()
            st.markdown(f"**At most about {_duration(own.seconds)}**, and less where attacks succeed early.")
        elif st.button("Estimate the time", type="primary", disabled=not request.most_tries):
            st.session_state[f"own {kind}"] = _estimate(request)
            st.rerun()
        if own and own.study and own.study.rows and not running:
            st.download_button("Results as CSV", attacks_csv(own.study), f"onepix-{kind}.csv", on_click="ignore")
    if own is None or own.job is None:
        return None
    if running:
        st.fragment(_show_progress, run_every=POLL_SECONDS)(own, own.job, kind)
        return None
    if own.job.problem:
        raise own.job.problem
    if own.study is None or not own.study.finished_rows():
        stopped = own.job.turn.stop.is_set()
        st.info("It was stopped before any image was finished." if stopped else NONE_RIGHT)
        return None
    return own.study


def _ask(kind: Kind, *, disabled: bool) -> SampleStudy:
    def kept(name: str) -> dict[str, Any]:
        return {"key": f"{kind}-{name}", "disabled": disabled, "persist_state": "session"}

    def model_choice(name: str) -> str:
        return model_title(name) + (
            f" ({MODELS[name].download_mb} MB)" if name in MODELS and name not in bundled else ""
        )

    bundled = list(filter(is_bundled, MODELS))
    with st.container(horizontal=True, key="own-study"):
        if kind == "race":
            models = [
                st.selectbox(
                    "Model to study",
                    dict.fromkeys([*OFFERED, *MODELS]),
                    format_func=model_choice,
                    width=210,
                    **kept("model"),
                )
            ]
            racers = st.multiselect("Optimizers", contestants(), ["hotspot", "de"], optimizer_title, **kept("racers"))
            threats = [st.selectbox("Edits to try", THREATS, format_func=str, width=170, **kept("edits"))]
            optimizers = list(dict.fromkeys([*racers, BASELINE]))
        else:
            choices = [name for name in MODELS if name not in bundled]
            models = st.multiselect("Models", choices, ["resnet18", "mobilenet-v3"], model_choice, **kept("models"))
            threats = st.multiselect("Edits to try", THREATS, THREATS[2:3], str, max_selections=3, **kept("edits"))
            optimizers = [
                st.selectbox("Optimizer", contestants(), format_func=optimizer_title, width=210, **kept("optimizer"))
            ]
        most = len(saved.sample_images(models))
        images = st.number_input("Images", 1, most, 20 if kind == "race" else 8, width=110, **kept(f"images of {most}"))
        budget = st.number_input("Tries each", 1, MAX_TRIES(), min(300, MAX_TRIES()), 100, width=130, **kept("budget"))
        seed = st.number_input("Study seed", 0, MAX_SEED, 0, width=110, **kept("seed"))
    return SampleStudy(tuple(models), tuple(threats), tuple(optimizers), budget, images, seed)


def _estimate(request: SampleStudy) -> _OwnStudy:
    if request.most_tries > MAX_STUDY_TRIES():
        raise OnepixError(
            f"This study could take {request.most_tries:,} tries in all, and the host allows {MAX_STUDY_TRIES():,}; "
            "choose fewer images or tries."
        )
    model_store.forget_failures()
    models = list(map(wait_for_model, request.models))
    from onepix_core.studies.estimate import longest_seconds

    with st.spinner("Timing a few tries…"), Turn().seat():
        return _OwnStudy(request, models, longest_seconds(request.plan(models), models, request.collection))


def _show_progress(own: _OwnStudy, job: VisitorJob, kind: Kind) -> None:
    if not job.running:
        st.rerun()
    if own.study and own.study.total:
        done = f"{len(own.study.rows):,} of {own.study.total:,} attacks"
        st.progress(len(own.study.rows) / own.study.total, done if job.turn.seated.is_set() else f"{done}. {WAITING}")
        show_heat_map(own.study, f"own-{kind}", can_open=False)
    else:
        st.progress(0.0, "Looking at the images…" if job.turn.seated.is_set() else WAITING)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return count(max(1, round(seconds)), "second")
    return count(round(seconds / 60), "minute") if seconds < 5400 else count(round(seconds / 3600), "hour")
