"""A lab's folder: it attacks one model at a time through the study engine, and keeps the results."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from onepix_core.arrays import Ints, TitledProgress
from onepix_core.defences.defended import Censored
from onepix_core.errors import OnepixError
from onepix_core.files import write_whole
from onepix_core.images.collection import Collection, Subject
from onepix_core.images.datasets import LabelledImages
from onepix_core.images.encoding import png_bytes
from onepix_core.models.answers import REJECTED
from onepix_core.models.classifier import Classifier
from onepix_core.models.variants import VARIANTS
from onepix_core.reporting.defences import description
from onepix_core.studies import engine, executors
from onepix_core.studies.journal import Journal
from onepix_core.studies.lab import maps
from onepix_core.studies.lab.claims import judge_claims
from onepix_core.studies.lab.results import LEARNED_BY, RESULTS_FILE, Entry, Lab, Outcome, Setup
from onepix_core.studies.lab.trials import HOTSPOT, SQUARES, Trial
from onepix_core.studies.plan import Plan
from onepix_core.studies.rates import Rate
from onepix_core.studies.study import Study

SMALLEST_MARGIN = 1e-3


def digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(array.data).digest() for array in arrays)).hexdigest()[:16]


@dataclass
class Bench:
    out: Path
    setup: Setup
    test: LabelledImages
    workers: int | None
    device: str
    on_progress: TitledProgress

    def __post_init__(self) -> None:
        if not (self.out / RESULTS_FILE).exists() and any((self.out / "images").glob("*")):
            raise OnepixError(f"'{self.out}' already holds images/, which is not from this lab; choose another --out.")
        self.out.mkdir(parents=True, exist_ok=True)
        self.keep()

    @property
    def commonest(self) -> float:
        return float(np.bincount(self.test.classes).max() / len(self.test.classes))

    def keep(self, entry: Entry | None = None) -> Lab:
        """Add `entry` to the results. Several runs may share one folder, each with variants of its own."""
        path = self.out / RESULTS_FILE
        with FileLock(self.out / f".{RESULTS_FILE}.lock"):
            lab = Lab.read(self.out) if path.exists() else Lab(setup=self.setup, commonest=self.commonest)
            if other := [name for name, value in self.setup if value != getattr(lab.setup, name)]:
                differs = "images or models" if other[0] == "digest" else other[0]
                raise OnepixError(f"'{self.out}' holds a lab with other {differs}; choose another --out.")
            entries = list({(each.name, each.seed): each for each in (*lab.entries, entry) if each}.values())
            if self.setup.kind == "variants":
                entries.sort(key=lambda each: (list(VARIANTS).index(each.name), each.seed))
            claims = judge_claims(entries) if self.setup.kind == "variants" else []
            lab = lab.model_copy(update={"entries": entries, "claims": claims})
            write_whole(path, lab.model_dump_json().encode())
        return lab

    def measure(self, model: Classifier, trials: Sequence[Trial], name: str, seed: int | None = None) -> "Measured":
        answers = model.classify(self.test.images).classes
        right = np.flatnonzero(answers == self.test.classes)
        alarms = Rate(int((answers == REJECTED).sum()), len(answers)) if isinstance(model, Censored) else None
        entry = Entry(
            name=name,
            seed=seed,
            description=description(model.spec.defence) if model.spec.defence else "",
            accuracy=Rate(len(right), len(answers)),
            false_alarms=alarms,
        )
        if 1 - entry.accuracy.share > (1 - LEARNED_BY) * (1 - self.commonest):
            problem = "It failed to learn: it is not much better than always giving the commonest answer."
            return Measured(entry.model_copy(update={"problem": problem}), right, [])
        images = self._files(right[: self.setup.images])
        studies = [self._attack(model, trial, images) for trial in trials]
        squares = next(s for t, s in zip(trials, studies, strict=True) if (t.attacker, t.edits) == (HOTSPOT, SQUARES))
        attacked = [int(image) for image in squares.images]
        found = {
            "images": attacked,
            "outcomes": list(map(_outcome, trials, studies)),
            "landings": maps.landings(squares.rows, model.input_size),
            "attention": maps.attention(model, self.test.images[attacked], self.test.classes[attacked]),
        }
        return Measured(entry.model_copy(update=found), right, studies)

    def _files(self, chosen: Ints) -> Collection:
        subjects = [
            Subject(str(index), self.out / "images" / f"{index:05}.png", self.test.labels[self.test.classes[index]])
            for index in chosen
        ]
        (self.out / "images").mkdir(exist_ok=True)
        with FileLock(self.out / f".{RESULTS_FILE}.lock"):
            for index, subject in zip(chosen, subjects, strict=True):
                if not subject.path.exists():
                    write_whole(subject.path, png_bytes(self.test.images[index]))
        return Collection(subjects)

    def _attack(self, model: Classifier, trial: Trial, images: Collection) -> Study:
        optimizers = {trial.attacker: trial.optimizer}
        plan = Plan(models=engine.describe([model]), edits=(trial.edits,), optimizers=optimizers, budget=trial.budget)
        title = f"{model.name.rstrip('/')}: {trial.edits}, {trial.attacker}"
        journal = Journal(self.out / "attacks" / (re.sub(r"[^\w+]+", "-", title) + ".jsonl"))
        worker = engine.make_worker(plan, [model], self.device)
        with journal.locked(), executors.hire(worker, len(images.subjects), self.workers) as crew:
            study = journal.begin(engine.look_at_images(plan, images, crew))
            for row, _ in engine.missing_attacks(study, images.subjects, crew):
                journal.add(row)
                self.on_progress(title, len(study.rows), study.total)
        return study


@dataclass(frozen=True)
class Measured:
    entry: Entry
    right: Ints
    """All the test images that the model gets right."""
    studies: list[Study]


def _outcome(trial: Trial, study: Study) -> Outcome:
    rows = study.in_order()
    margins = [max(round(r.margin, 3), SMALLEST_MARGIN) if r.success else round(r.margin, 3) for r in rows]
    return Outcome(attacker=trial.attacker, edits=trial.edits, budget=trial.budget, margins=margins)
