"""One hardening, from the images to the weights and the attacks. After a kill at any moment, it resumes."""

import hashlib
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from onepix_core.arrays import TitledProgress
from onepix_core.errors import OnepixError
from onepix_core.files import locked, read_json, write_whole
from onepix_core.hardening.images import Examples, Split
from onepix_core.hardening.measuring import AFTER, BEFORE, accuracy, as_attacked, attack_plan, right_answers
from onepix_core.hardening.record import RECORD_FILE, Record, Results
from onepix_core.hardening.scheduling import make_schedule
from onepix_core.hardening.settings import Settings
from onepix_core.images.collection import Collection
from onepix_core.models.card import CARD_FILE, WEIGHTS_FILE, CardSpec
from onepix_core.models.classifier import Classifier
from onepix_core.models.masked import Masked
from onepix_core.models.weights import weights_hash, write_weights
from onepix_core.studies.engine import run_study
from onepix_core.studies.journal import Journal
from onepix_core.training.checkpoint import CHECKPOINT_FILE, Checkpoint
from onepix_core.training.tuning import Tuning

REPORT_FILE, PIXELS_FILE, UPLOADS_FILE = "report.html", "pixels.jsonl", "uploads.jsonl"
SAVE_EVERY_SECONDS = 30
LEAST_RIGHT = 0.25
"""A model that gets less right than this was most likely given the wrong labels, or the wrong preprocessing."""


@dataclass(frozen=True)
class Hardening:
    model: Classifier
    split: Split
    data: str
    """The folder's name."""
    settings: Settings
    out: Path
    device: str
    workers: int | None
    on_progress: TitledProgress

    def run(self, on_schedule: Callable[[Record], object]) -> Record:
        """The finished record. The attacks are then in the journals PIXELS_FILE and UPLOADS_FILE."""
        record = self._stored() or self._new()
        if record.results:
            return record
        on_schedule(record)
        held_out, training = self._read(record)
        right = right_answers(self.model, held_out)
        _check_there_is_something_to_learn(self.model, training, right.mean())
        with locked(self.out / RECORD_FILE):
            record = self._stored() or self._keep(record)
            checkpoint = Checkpoint(self.out / CHECKPOINT_FILE, _digest(*training.digests), SAVE_EVERY_SECONDS)
            hardened = self._train(training, record.schedule.steps, checkpoint)
            still_right = right_answers(hardened, held_out)
            judge = partial(accuracy, held_out=held_out, proofs=record.certify, on_progress=self._stage("Proving"))
            results = Results(
                before=judge(right, self.model),
                after=judge(still_right, hardened),
                labelled=any(subject.label is not None for subject in held_out.subjects),
                trained_on=len(training.subjects),
                classes_seen=len(set(training.classes)),
                skipped=sorted([*self.split.skipped, *training.skipped, *held_out.skipped]),
            )
            self._write_card(record, results)
            self._attack(hardened, held_out, np.flatnonzero(right & still_right).tolist(), record)
            record = self._keep(record.model_copy(update={"results": results}))
            checkpoint.path.unlink()
        return record

    def _stored(self) -> Record | None:
        if self.out.exists() and not self.out.is_dir():
            raise OnepixError(f"'{self.out}' is a file; --out takes a folder.")
        if not (self.out / RECORD_FILE).exists():
            for name in (WEIGHTS_FILE, CARD_FILE, CHECKPOINT_FILE, REPORT_FILE, PIXELS_FILE, UPLOADS_FILE):
                if (self.out / name).exists():
                    raise OnepixError(
                        f"'{self.out}' already holds {name}, which is no hardening’s; choose another --out."
                    )
            return None
        record = read_json(Record, self.out / RECORD_FILE, "a hardening’s record")
        if record.inputs != self._inputs:
            raise OnepixError(
                f"'{self.out}' holds a hardening with another model, other images or other settings; "
                "repeat its command, or choose another --out."
            )
        return record

    @property
    def _inputs(self) -> str:
        spec, weights = self.model.spec, weights_hash(self.model)
        described = (
            weights and weights.sha256,
            spec.labels,
            spec.resize,
            spec.mean,
            spec.std,
            self.settings.model_dump(),
        )
        files = [
            (each.name, each.label, each.path.lstat().st_size) for each in self.split.training + self.split.held_out
        ]
        return _digest(repr((described, files)).encode())

    def _new(self) -> Record:
        self.on_progress("Timing this computer", 0, 1)
        return Record(
            inputs=self._inputs,
            model=self.model.name,
            classes=len(self.model.labels),
            data=self.data,
            own_test_folder=self.split.own_test_folder,
            certify=self.settings.certify,
            seed=self.settings.seed,
            schedule=make_schedule(self.model, self.split, self.settings, self.device, self.workers),
        )

    def _keep(self, record: Record) -> Record:
        write_whole(self.out / RECORD_FILE, record.model_dump_json(indent=2) + "\n")
        return record

    def _read(self, record: Record) -> tuple[Examples, Examples]:
        read = partial(Examples.read, model=self.model, on_progress=self._stage("Reading the images"))
        held_out = read(self.split.held_out[: record.schedule.held_out])
        return held_out, read(self.split.training[: record.schedule.training_images], apart_from=held_out)

    def _train(self, training: Examples, steps: int, checkpoint: Checkpoint) -> Classifier:
        bare, masks = self.model.undefended, self.settings.certify
        tuning = Tuning(bare, training.images, training.classes, steps, self.settings.seed, masks)
        body = tuning.run(self.device, checkpoint, self._stage("Training"))
        write_weights(bare, body, self.out / WEIGHTS_FILE)
        hardened = Classifier.from_spec(replace(self.model.spec, defence=None, weights_file=None), body)
        return Masked.built_into(hardened) if masks else hardened

    def _write_card(self, record: Record, results: Results) -> None:
        """A model of onepix's own gets a card too, which makes `out` a model folder."""
        if not isinstance(spec := self.model.spec, CardSpec):
            return
        options = ["--model", self.model.name, *["--certify"] * record.certify, "--steps", str(record.schedule.steps)]
        changes = {
            "version": 2,
            "masked": record.certify,
            "data": self.data,
            "command": shlex.join(
                ["onepix", "harden", self.data, *options, "--seed", str(record.seed), "--out", self.out.name]
            ),
            "train_images": results.trained_on,
            "test_images": results.after.right.total,
            "accuracy": results.after.right.share,
            "recipe": record.inputs,
        }
        write_whole(self.out / CARD_FILE, spec.card.model_copy(update=changes).model_dump_json(indent=2) + "\n")

    def _attack(self, hardened: Classifier, held_out: Examples, both_right: list[int], record: Record) -> None:
        models = [as_attacked(self.model, BEFORE), as_attacked(hardened, AFTER)]
        subjects = [held_out.subjects[index] for index in both_right]
        for title, file, count, robust in (
            ("Attacking both models", PIXELS_FILE, record.schedule.attacked, False),
            ("Attacking through uploads", UPLOADS_FILE, record.schedule.uploaded, True),
        ):
            run_study(
                attack_plan(models, record.seed, record.schedule.black_box_share, robust=robust),
                models,
                Collection(subjects[:count]),
                Journal(self.out / file),
                device=self.device,
                workers=self.workers,
                on_progress=self._stage(title),
            )

    def _stage(self, title: str) -> Callable[[int, int], None]:
        return partial(self.on_progress, title)


def _check_there_is_something_to_learn(model: Classifier, training: Examples, right: float) -> None:
    if len(set(training.classes)) < 2:
        raise OnepixError(
            f"All the images are of one class, {model.labels[training.classes[0]]}, so the model would only learn to "
            "give that answer always. Add images of its other classes."
        )
    if right < LEAST_RIGHT:
        raise OnepixError(
            f"{model.name} gets only {right:.0%} of the held-out images right, so there is little to protect. "
            "Check that the labels are its classes, in its order, and that its preprocessing is stated rightly."
        )


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
