"""The two jobs that a study hands to its workers: classify one clean image, and run one attack."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

import numpy as np

from onepix_core.arrays import Pixels
from onepix_core.attacks.attack import attack, choose_goal
from onepix_core.attacks.result import Result
from onepix_core.defences.proof import prove
from onepix_core.errors import OnepixError
from onepix_core.explain.carry_over import transfer
from onepix_core.images.collection import Skipped, Subject
from onepix_core.images.encoding import jpeg_bytes, png_bytes
from onepix_core.images.reading import load_image
from onepix_core.models.class_names import class_for_label
from onepix_core.models.classifier import Classifier
from onepix_core.models.masked import Masked
from onepix_core.scoring.devices import check_device_name
from onepix_core.scoring.scorer import Scorer
from onepix_core.studies.calls import calls_in_this_thread
from onepix_core.studies.fewest import pixels_of
from onepix_core.studies.plan import Cell, Plan
from onepix_core.studies.study import Checks, Clean, Row, Status, UploadCheck

RANDOM_TRIALS = 16
CHECK_CALLS = RANDOM_TRIALS + 5
"""After an attack: the random edits, the clean and the attacked image under two handlings, and an audit's replay."""
DIGITS = 4


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def target_class(plan: Plan, model: Classifier) -> int | None:
    if isinstance(plan.target, str):
        return class_for_label(model, plan.target)
    return None if plan.target is None else model.class_index(plan.target)


@dataclass(frozen=True)
class Worker:
    """Takes files as bytes, since a cluster's workers may not share a disk."""

    plan: Plan
    models: dict[str, Classifier]
    device: str = "auto"
    stop: Event | None = None
    pause: Callable[[], None] = lambda: None
    """Called between batches, where it may wait for its turn."""

    def check(self) -> None:
        """Refuse now what would otherwise fail in the first attack, after files have been written."""
        check_device_name(self.device)  # only the executor knows if it is present, perhaps on other computers
        for model in self.models.values():
            for threat in self.plan.threats:
                for optimizer in self.plan.budgets(model.name, pixels_of(threat), threat.size):
                    threat.space(model.input_size)
                    self.plan.optimizers[optimizer].check_can_attack(model)
            target_class(self.plan, model)
            model.check()

    def classify(self, subject: Subject, data: bytes, known: list[Clean] | None = None) -> list[Clean] | Skipped:
        """Each model's answer for one clean image. `known` answers stand if the file and its label are the same."""
        self.pause()
        try:
            picture = load_image(data)
            given = [None if subject.label is None else class_for_label(m, subject.label) for m in self.models.values()]
        except OnepixError as error:
            return Skipped(subject.name, str(error))
        was = [(clean.digest, clean.true_class if clean.labelled else None) for clean in known or []]
        if known and was == [(digest(data), true_class) for true_class in given]:
            return known
        return [
            self._clean(subject.name, digest(data), model, model.resize(picture), true_class)
            for model, true_class in zip(self.models.values(), given, strict=True)
        ]

    def attack(self, cell: Cell, clean: Clean, data: bytes) -> tuple[Row, bytes] | None:
        """The row and the attacked file, or None if the search was stopped: half a search is no result."""
        self.pause()
        model, calls_before = self.models[cell.model], calls_in_this_thread()
        result = attack(
            model,
            load_image(data),
            optimizer=self.plan.optimizers[cell.optimizer],
            pixels=cell.pixels,
            size=cell.size,
            robust=self.plan.robust,
            budget=self.plan.budget_of(cell),
            seed=cell.seed,
            label=clean.true_class,
            target=target_class(self.plan, model),
            device=self.device,
            stop=self.stop,
            on_progress=lambda *_: self.pause(),
        )
        if result.stop_reason == "stopped":
            return None
        unadapted = dict(self.plan.optimizers[cell.optimizer].adapted_to(None, result.threat))
        row = Row(
            **cell._asdict(),
            success=result.success,
            queries=result.queries,
            found_at=result.found_at,
            adapted={name: value for name, value in result.settings.optimizer if unadapted[name] != value},
            seconds=round(result.seconds, DIGITS),
            margin=round(result.margin, DIGITS),
            answer=None if result.attacked.rejected else result.attacked.label(model.labels),
            confidence=round(float(result.attacked.confidences.max()), DIGITS),
            edits=result.edits,
            checks=self._checks(model, result, int(clean.digest, 16)) if self.plan.reality_checks else None,
            upload=UploadCheck(survival=result.upload.survival, area=result.upload.area) if result.upload else None,
            calls=calls_in_this_thread() - calls_before,
        )
        return row, png_bytes(result.image) if result.photo is None else jpeg_bytes(result.photo)

    def _clean(self, image: str, file_digest: str, model: Classifier, pixels: Pixels, given: int | None) -> Clean:
        answer = model.answer(pixels)
        goal = choose_goal(model, pixels, answer, given)
        true_class, lead = goal.true_class, goal.clean_margin(answer)
        status: Status = "already-target" if target_class(self.plan, model) == true_class else "right"
        return Clean(
            image=image,
            model=model.name,
            digest=file_digest,
            true_class=true_class,
            label=model.labels[true_class],
            labelled=given is not None,
            answer=None if answer.rejected else answer.label(model.labels),
            confidence=round(float(answer.confidences.max()), DIGITS),
            lead=round(lead, DIGITS),
            status="rejected" if answer.rejected else "already-wrong" if lead < 0 else status,
            proved=(lead >= 0 and prove(model, pixels).holds) if isinstance(model, Masked) else None,
        )

    def _checks(self, model: Classifier, result: Result, image_seed: int) -> Checks:
        def survives(handling: str) -> bool | None:
            if not result.success or result.upload:
                return None
            outcome = transfer(model, result, handling).outcome
            return None if outcome == "already-wrong" else outcome == "fooled"

        settings = result.settings
        threat = result.threat._replace(pixels=max(1, len(result.edits))) if settings.fewest else result.threat
        space = threat.space(model.input_size)
        draws = space.random(RANDOM_TRIALS, np.random.default_rng([settings.seed, image_seed]))
        scorer = Scorer(model, result.original, settings.budget, self.device)
        return Checks(
            random_hits=sum(
                int((result.goal.margins(part) > 0).sum()) for part in scorer(threat.images(result.original, draws))
            ),
            random_trials=RANDOM_TRIALS,
            survives_jpeg=survives("jpeg-75"),
            survives_resize=survives("resize-90"),
        )
