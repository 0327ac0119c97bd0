"""Studies of the bundled images: those that visitors set up, and the saved ones that the pages open on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from onepix_core.attacks.examples import Example
from onepix_core.images.collection import Collection, Subject
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.models.registry import CERTIFIED_MODEL, DEFAULT_MODEL, MODELS, is_bundled
from onepix_core.paths import ASSETS
from onepix_core.search.threat import Threat
from onepix_core.studies.fewest import threat_of
from onepix_core.studies.journal import Journal
from onepix_core.studies.lab.results import Lab
from onepix_core.studies.plan import Plan, contestants
from onepix_core.studies.study import Row, Study

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

BASELINE = "random"
"""It takes part in every race."""
THREE_THREATS = (Threat(1, 1), Threat(3, 1), Threat(3, 3))
"""Those of the original study's comparison of architectures."""
FEWEST = threat_of("auto", 1)


@dataclass(frozen=True)
class SampleStudy:
    """A study of the first `images` bundled samples, or of all, with its models and optimizers by name."""

    models: tuple[str, ...]
    threats: tuple[Threat, ...]
    optimizers: tuple[str, ...]
    budget: int
    images: int | None = None
    seed: int = 0
    own_answers: bool = False
    """Take every photograph, with each model's clean answer as the truth, as the Attack page does."""

    @property
    def collection(self) -> Collection:
        unlabelled = [Subject(key, sample.path, None) for key, sample in photographs().items()]
        return Collection((unlabelled if self.own_answers else sample_images(self.models))[: self.images])

    @property
    def most_tries(self) -> int:
        attacks = len(self.models) * len(self.threats) * len(self.optimizers) * len(self.collection.subjects)
        return attacks * self.budget

    def plan(self, models: Sequence["Classifier"]) -> Plan:
        chosen = {name: contestants()[name] for name in self.optimizers}
        return Plan.of(
            models,
            threats=self.threats,
            optimizers=chosen,
            budget=self.budget,
            seeds=[self.seed],
            shared_images_only=True,
        )


RACERS = ("hotspot", "de", "pso", "ga", "sparse-rs", BASELINE, "guided")
STUDY_RACERS = ("de-study", "pso-study", "ga-study")
ARCHITECTURES = ("resnet18", "resnet50", "inception-v3", "efficientnet-b0", "vit-b16")
SAVED = {
    "race": SampleStudy((DEFAULT_MODEL,), (Threat(3, 2),), (*RACERS, *STUDY_RACERS), budget=2000),
    "race-three-pixels": SampleStudy((DEFAULT_MODEL,), (Threat(3, 1),), RACERS, budget=500, images=160),
    "architectures-fewest": SampleStudy(
        (*ARCHITECTURES, "mobilenet-v3"), (FEWEST,), ("guided",), budget=150, own_answers=True
    ),
    "architectures": SampleStudy(ARCHITECTURES, THREE_THREATS, ("hotspot",), budget=300),
    "proof": SampleStudy(
        (CERTIFIED_MODEL,), (Threat(1, 1), Threat(2, 1), Threat(1, 3)), ("hotspot",), budget=300, images=100
    ),
}
UNTIMED = ("race-three-pixels", "architectures-fewest", "proof")
"""These ran beside other work, so their seconds are no timings."""


def journal(name: str) -> Journal:
    return Journal(ASSETS / "studies" / f"{name}.jsonl")


@cache
def saved_study(name: str) -> Study:
    return journal(name).read()


def is_timed(study: Study) -> bool:
    return all(study is not saved_study(name) for name in UNTIMED)


@cache
def saved_lab(name: str) -> Lab:
    """The lab of "defences", or that of the variants on "cifar10" or "celeba"."""
    return Lab.from_json((ASSETS / "studies" / f"lab-{name}.json").read_bytes())


def sample_images(models: Sequence[str]) -> list[Subject]:
    """CIFAR-10's for the bundled models, or else the photographs with an ImageNet class, which is model-labelled."""
    if any(map(is_bundled, models)):
        return [Subject(key, sample.path, sample.label) for key, sample in cifar_sample().items()]
    labelled, samples = all(name in MODELS for name in models), photographs().values()
    return [Subject(each.key, each.path, each.wordnet_id if labelled else None) for each in samples if each.wordnet_id]


def example_of(study: Study, row: Row) -> Example:
    """What repeats one attack of a study of the samples."""
    settings = row.model_dump(include={"pixels", "size", "seed"})
    optimizer, budget = study.plan.optimizers[row.optimizer].name, study.plan.budget_of(row.cell)
    return Example(sample=row.image, optimizer=optimizer, budget=budget, **settings)
