"""A lab's folder: a study for each model and attacker, and lab.json, which sums them up."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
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
from onepix_core.studies.engine import run_study
from onepix_core.studies.journal import Journal
from onepix_core.studies.lab import maps
from onepix_core.studies.lab.attackers import HOTSPOT, SQUARES, Attacker
from onepix_core.studies.lab.results import RESULTS_FILE, Entry, Lab, Replay, Setup, StudyMargins
from onepix_core.studies.plan import Plan
from onepix_core.studies.rates import Rate
from onepix_core.studies.replay import replay
from onepix_core.studies.study import Study

LEARNED_BY = 0.25
"""A model has learned if it avoids this share of the mistakes of always giving the commonest answer."""


def digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(array.data).digest() for array in arrays)).hexdigest()[:16]


@dataclass
class LabFolder:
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
            lab = lab.model_copy(update={"entries": entries})
            write_whole(path, lab.model_dump_json().encode())
        return lab

    def measure(
        self,
        model: Classifier,
        attackers: Sequence[Attacker],
        name: str,
        seed: int | None = None,
        replayed: Sequence[Study] = (),
    ) -> list[Study]:
        """Run a study for each attacker, replay other models' attacks, and keep it all as one entry."""
        answers = model.classify(self.test.images).classes
        right = np.flatnonzero(answers == self.test.classes)
        accuracy = Rate(len(right), len(answers))
        learned = 1 - accuracy.share <= (1 - LEARNED_BY) * (1 - self.commonest)
        studies = [self._study(model, attacker, right[: self.setup.images]) for attacker in attackers if learned]
        entry = Entry(
            name=name,
            seed=seed,
            defence=model.spec.defence,
            accuracy=accuracy,
            false_alarms=Rate(int((answers == REJECTED).sum()), len(answers)) if isinstance(model, Censored) else None,
            studies=list(map(StudyMargins.of, studies)),
            replays=[self._replay(model, study, right) for study in replayed],
            problem=None if learned else "not-learned",
        )
        if squares := next((s for s in studies if HOTSPOT in s.plan.optimizers and SQUARES in s.plan.threats), None):
            images = list(map(int, squares.images))
            landings = maps.landings(squares.rows, model.input_size)
            attention = maps.attention(model, self.test.images[images], self.test.classes[images])
            entry = entry.model_copy(update={"images": images, "landings": landings, "attention": attention})
        self.keep(entry)
        return studies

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

    def _study(self, model: Classifier, attacker: Attacker, images: Ints) -> Study:
        name, optimizer, threat, budget = attacker
        plan = Plan.of([model], threats=[threat], optimizers={name: optimizer}, budget=budget)
        title = f"{model.name.rstrip('/')}: {threat}, {name}"
        journal = Journal(self.out / "attacks" / (re.sub(r"[^\w+]+", "-", title) + ".jsonl"))
        report = partial(self.on_progress, title)
        return run_study(
            plan, [model], self._files(images), journal, device=self.device, workers=self.workers, on_progress=report
        )

    def _replay(self, model: Classifier, study: Study, right: Ints) -> Replay:
        (attacker,), (threat,) = study.plan.optimizers, study.plan.threats
        fooled, flagged = replay(
            model, study, study.rows, lambda row: self.test.images[int(row.image)], set(map(str, right))
        )
        return Replay(attacker=attacker, threat=threat, fooled=fooled, flagged=flagged)
