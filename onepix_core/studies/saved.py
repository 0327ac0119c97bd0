"""The studies that the pages open on. docs/studies.md and docs/defences.md give their commands."""

from functools import cache

from onepix_core.images.collection import Collection, Subject
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.paths import ASSETS
from onepix_core.search.threat import Threat
from onepix_core.studies.journal import Journal
from onepix_core.studies.lab.results import Lab
from onepix_core.studies.study import Study

THREE_SETTINGS = (Threat(1, 1), Threat(3, 1), Threat(3, 3))
"""Those of the study's comparison of architectures."""


def journal(name: str) -> Journal:
    return Journal(ASSETS / "studies" / f"{name}.jsonl")


@cache
def saved_study(name: str) -> Study:
    return journal(name).read()


@cache
def saved_lab(name: str) -> Lab:
    """The lab of "defences", or that of the variants on "cifar10" or "celeba"."""
    return Lab.from_json((ASSETS / "studies" / f"lab-{name}.json").read_bytes())


def cifar_images(count: int | None = None) -> Collection:
    return Collection([Subject(key, sample.path, sample.label) for key, sample in cifar_sample().items()][:count])


def gallery_images(count: int | None = None, *, labelled: bool = True) -> Collection:
    """The photographs that have an ImageNet class, which is model-labelled."""
    samples = [sample for sample in photographs().values() if sample.wordnet_id][:count]
    return Collection([Subject(each.key, each.path, each.wordnet_id if labelled else None) for each in samples])
