"""What an audit studies: the user's images with their labels, and their models with and without a defence."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from onepix_core.attacks.defaults import default_budget, default_optimizer, default_size
from onepix_core.defences.censor import images_needed
from onepix_core.defences.defend import clean_images, defend, defend_if_asked
from onepix_core.defences.table import DEFAULT_FALSE_ALARMS
from onepix_core.errors import OnepixError
from onepix_core.images.collection import SUFFIXES, Collection, find_images
from onepix_core.images.folder_labels import label_from_folders
from onepix_core.images.given import collection_of
from onepix_core.images.label_table import label_from_table
from onepix_core.models.class_names import as_index, is_class
from onepix_core.models.classifier import Classifier
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.studies.fewest import PixelsSetting
from onepix_core.studies.plan import Plan
from onepix_core.studies.study import Study

DEFAULT_TABLE = "labels.csv"
FIXED_BUDGET = 500
PathLike = str | os.PathLike[str]


def without_and_with_defence(
    model: Classifier, defence: str | None, clean: PathLike | None, false_alarms: float | None, images: Collection
) -> list[Classifier]:
    """Without a `clean` folder, a censor is set on the audited images if there are enough of them."""
    if defence == "censor" and clean is None:
        own = [model.resize(image) for image in clean_images(images.subjects)]
        if len(own) >= images_needed(DEFAULT_FALSE_ALARMS if false_alarms is None else false_alarms):
            return [model, defend(model, defence, clean=own, false_alarms=false_alarms)]
    return list(dict.fromkeys([model, defend_if_asked(model, defence, clean, false_alarms)]))


def audit_plan(
    models: Sequence[Classifier],
    pixels: Sequence[PixelsSetting],
    sizes: Sequence[int] | None,
    optimizers: Sequence[str | Optimizer] | None,
    budget: int | None,
    *,
    robust: bool,
    **settings: Any,
) -> Plan:
    """With "auto" or `robust`, an optimizer, a budget and a size left unset are chosen for each model."""
    # A defended model gives no gradients, so the same model without its defence gets none either.
    defended = {model.undefended.name: model for model in models if model.spec.defence}
    used: dict[str, Optimizer] = {}
    searches: list[dict[str, Any]] = []
    for model, setting in product(models, dict.fromkeys(pixels)):
        default = default_optimizer(defended.get(model.name, model), setting, robust)
        size = default_size(model, robust) if robust and sizes is None else None
        for name, optimizer in _by_name([default] if optimizers is None else optimizers).items():
            tries = budget
            if tries is None:
                chosen = robust or setting == "auto"
                tries = default_budget(model, setting, optimizer, robust) if chosen else FIXED_BUDGET
            used[name] = optimizer
            searches.append({"model": model.name, "pixels": setting, "optimizer": name, "budget": tries, "size": size})
    if sizes is None:
        sizes = [default_size(model, robust) for model in models]
    threats = list(product(pixels, dict.fromkeys(sizes)))
    longest = max((search["budget"] for search in searches), default=FIXED_BUDGET)
    plan = partial(Plan.of, models, threats=threats, optimizers=used, budget=longest, reality_checks=True)
    one_search = len({search["optimizer"] for search in searches}) == 1 or optimizers is not None
    listed = robust or "auto" in pixels or not one_search
    return plan(searches=searches if listed else [], robust=robust, **settings)


def upload_sample_of(study: Study, images: Collection, count: int) -> Collection:
    """Images drawn by the study's seed from those that were attacked, whatever came of that."""
    order = np.random.default_rng(study.plan.seeds[0]).permutation(len(study.images))
    drawn = {study.images[index] for index in order[:count]}
    return Collection([subject for subject in images.subjects if subject.name in drawn])


def _by_name(optimizers: Sequence[str | Optimizer]) -> dict[str, Optimizer]:
    made = dict.fromkeys(make_optimizer(each) if isinstance(each, str) else each for each in optimizers)
    if len(named := {each.name: each for each in made}) < len(made):
        raise OnepixError("An audit takes each optimizer with one set of settings.")
    return named


def collect_images(given: Any, csv: PathLike | None, model: Classifier, out: Path, scratch: Path) -> Collection:
    """From a folder, or from images in Python, of which those that have no file get one in `scratch`."""
    table = Path(csv).expanduser() if csv else None
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        if not (path.is_file() and path.suffix.lower() in SUFFIXES):
            return _from_folder(path, table, model, out)
    known = partial(is_class, model)

    def index_label(index: int) -> str:
        """A model whose classes are named by numbers would take an index for a name."""
        return str(index) if as_index(model, str(index)) is not None else model.labels[model.class_index(index)]

    def names_fit(names: Sequence[str]) -> bool:
        return len(names) != len(model.labels) or any(map(known, names))

    images = given if isinstance(given, Collection) else collection_of(given, scratch, index_label, names_fit)
    if not images.subjects and not images.skipped:
        raise OnepixError("No images were given.")
    return label_from_table(images, table, known) if table else images


def _from_folder(folder: Path, table: Path | None, model: Classifier, out: Path) -> Collection:
    """Labelled from a table if there is one, and otherwise from the names of their folders."""
    if folder.is_file() and folder.suffix.lower() in (".csv", ".tsv", ".txt") and not table:
        folder, table = folder.parent, folder
    if out.resolve() == folder.resolve():
        raise OnepixError("--out must be a folder of its own, not the one that holds the images.")
    images = find_images(folder)
    if not images.subjects:
        raise OnepixError(f"'{folder}' holds no pictures.")
    table = table or next((file for file in folder.iterdir() if file.name.lower() == DEFAULT_TABLE), None)
    known = partial(is_class, model)
    return label_from_table(images, table, known) if table else label_from_folders(images, known)


def check_labels_count_from_0(study: Study, images: Collection, model: Classifier) -> None:
    """Labels that count from 1 would each be taken for the next class."""
    index = {label: as_index(model, label) for label in {subject.label for subject in images.subjects} if label}
    numbered = {subject.name for subject in images.subjects if index.get(subject.label or "") is not None}
    if not numbered or 0 in index.values():
        return
    seen = [clean for clean in study.header.clean if clean.image in numbered and clean.model == model.name]
    one_lower = sum(clean.answer == model.labels[clean.true_class - 1] != clean.label for clean in seen)
    if len(model.labels) in index.values():
        sign = f"none is 0 and one is {len(model.labels)}"
    elif one_lower > len(seen) / 2:
        sign = f"none is 0, and the model answers one lower for {one_lower:,} of {len(seen):,} images"
    else:
        return
    raise OnepixError(f"The labels seem to count from 1 ({sign}); number the classes from 0, or give their names.")
