"""The saved study, or one that the visitor sets up, sees the time of, watches fill in and can stop."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import streamlit as st

from onepix_core.errors import OnepixError
from onepix_core.images.collection import Collection
from onepix_core.images.reading import load_image
from onepix_core.models.registry import MODELS, OFFERED, is_bundled
from onepix_core.reporting.names import contestants, model_title, optimizer_title
from onepix_core.reporting.spreadsheets import attacks_csv
from onepix_core.reporting.verdict import ATTACKER_NOTE
from onepix_core.reporting.wording import count
from onepix_core.search.threat import Threat
from onepix_core.studies import saved
from onepix_core.studies.plan import Plan
from onepix_core.studies.statistics import fair_rows
from onepix_core.studies.study import Study
from onepix_core.ui.hosting import MAX_STUDY_TRIES, MAX_TRIES
from onepix_core.ui.parts.attack_settings import MAX_SEED
from onepix_core.ui.parts.heat_map import show_heat_map
from onepix_core.ui.parts.markup import as_text
from onepix_core.ui.parts.model_picker import wait_for_model
from onepix_core.ui.parts.player import WAITING
from onepix_core.ui.work import model_store
from onepix_core.ui.work.jobs import Turn
from onepix_core.ui.work.visitor_job import VisitorJob

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

Kind = Literal["race", "architectures"]
SETTINGS = (*saved.THREE_SETTINGS, Threat(3, 2), Threat(10, 3))
NONE_RIGHT = "Each of these images is already wrong for at least one model, so none was attacked. Choose more."
POLL_SECONDS = 0.5


@dataclass
class _OwnStudy:
    request: dict[str, Any]
    plan: Plan
    models: list["Classifier"]
    images: Collection
    seconds: float
    job: VisitorJob | None = None
    study: Study | None = None

    def run(self, turn: Turn) -> None:
        from onepix_core.studies import engine, executors

        crew = executors.in_this_thread(
            replace(engine.make_worker(self.plan, self.models), stop=turn.stop, pause=turn.pause)
        )
        self.study = Study(engine.look_at_images(self.plan, self.images, crew))
        for _ in engine.missing_attacks(self.study, self.images.subjects, crew):
            pass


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
    used = len({row.image for row in fair_rows(study)})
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
        elif st.button("Estimate the time", type="primary", disabled=not all(request["lists"])):
            st.session_state[f"own {kind}"] = _prepare(request)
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
    if own.study is None or not fair_rows(own.study):
        stopped = own.job.turn.stop.is_set()
        st.info("It was stopped before any image was finished." if stopped else NONE_RIGHT)
        return None
    return own.study


def _ask(kind: Kind, *, disabled: bool) -> dict[str, Any]:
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
            edits = [st.selectbox("Edits to try", SETTINGS, format_func=str, width=170, **kept("edits"))]
            optimizers = list(dict.fromkeys([*racers, "random"]))
        else:
            choices = [name for name in MODELS if name not in bundled]
            models = st.multiselect("Models", choices, ["resnet18", "mobilenet-v3"], model_choice, **kept("models"))
            edits = st.multiselect("Edits to try", SETTINGS, SETTINGS[2:3], str, max_selections=3, **kept("edits"))
            optimizers = [
                st.selectbox("Optimizer", contestants(), format_func=optimizer_title, width=210, **kept("optimizer"))
            ]
        most = len((saved.cifar_images() if set(models) & set(bundled) else saved.gallery_images()).subjects)
        images = st.number_input("Images", 1, most, 20 if kind == "race" else 8, width=110, **kept(f"images of {most}"))
        budget = st.number_input("Tries each", 1, MAX_TRIES(), min(300, MAX_TRIES()), 100, width=130, **kept("budget"))
        seed = st.number_input("Study seed", 0, MAX_SEED, 0, width=110, **kept("seed"))
    return {"lists": (models, edits, optimizers), "images": images, "budget": budget, "seed": seed}


def _prepare(request: dict[str, Any]) -> _OwnStudy:
    names, edits, optimizers = request["lists"]
    tries = len(names) * len(edits) * len(optimizers) * request["images"] * request["budget"]
    if tries > MAX_STUDY_TRIES():
        raise OnepixError(
            f"This study could take {tries:,} tries in all, and the host allows {MAX_STUDY_TRIES():,}; "
            "choose fewer images or tries."
        )
    model_store.forget_failures()
    models = list(map(wait_for_model, names))
    from onepix_core.studies import engine, estimate

    plan = Plan(
        models=engine.describe(models),
        edits=edits,
        optimizers={name: contestants()[name] for name in optimizers},
        budget=request["budget"],
        seeds=(request["seed"],),
        shared_images_only=True,
    )
    if is_bundled(names[0]):
        images = saved.cifar_images(request["images"])
    else:
        images = saved.gallery_images(request["images"], labelled=names[0] in MODELS)
    with st.spinner("Timing a few tries…"), Turn().seat():
        seconds = estimate.longest_seconds(plan, models, load_image(images.subjects[0].path), len(images.subjects))
    return _OwnStudy(request, plan, models, images, seconds)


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
