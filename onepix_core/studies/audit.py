"""What an audit studies: the user's images with their labels, and their models with and without a defence."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from onepix_core.attacks.defaults import default_budget, default_optimizer
from onepix_core.attacks.settings import DEFAULT_OPTIMIZER
from onepix_core.defences.censor import images_needed
from onepix_core.defences.defend import clean_images, defend, defend_if_asked
from onepix_core.defences.table import DEFAULT_FALSE_ALARMS
from onepix_core.errors import OnepixError
from onepix_core.images.collection import Collection, find_images
from onepix_core.images.folder_labels import label_from_folders
from onepix_core.images.label_table import label_from_table
from onepix_core.models.class_names import as_index, is_class
from onepix_core.models.classifier import Classifier
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer
from onepix_core.studies.fewest import PixelsSetting
from onepix_core.studies.plan import Plan, Search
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
    size: int,
    optimizers: Sequence[str | Optimizer] | None,
    budget: int | None,
    **settings: Any,
) -> Plan:
    """With "auto", an optimizer and a budget left unset are chosen for each model."""
    # A defended model gives no gradients, so the same model without its defence gets none either.
    before_defence = {model.undefended.name for model in models if model.spec.defence}
    used: dict[str, Optimizer] = {}
    searches = []
    for model, setting in product(models, dict.fromkeys(pixels)):
        default = DEFAULT_OPTIMIZER if model.name in before_defence else default_optimizer(model, setting)
        for name, optimizer in _by_name([default] if optimizers is None else optimizers).items():
            tries = budget
            if tries is None:
                tries = default_budget(model, setting, optimizer) if setting == "auto" else FIXED_BUDGET
            used[name] = optimizer
            searches.append((model.name, setting, name, tries))
    return Plan.of(
        models,
        threats=[(setting, size) for setting in pixels],
        optimizers=used,
        budget=max((tries for *_, tries in searches), default=FIXED_BUDGET),
        searches=[dict(zip(Search.model_fields, each, strict=True)) for each in searches if "auto" in pixels],
        reality_checks=True,
        **settings,
    )


def _by_name(optimizers: Sequence[str | Optimizer]) -> dict[str, Optimizer]:
    made = dict.fromkeys(make_optimizer(each) if isinstance(each, str) else each for each in optimizers)
    if len(named := {each.name: each for each in made}) < len(made):
        raise OnepixError("An audit takes each optimizer with one set of settings.")
    return named


def collect_images(folder: Path, csv: PathLike | None, model: Classifier, out: Path) -> Collection:
    """Labelled from a table if there is one, and otherwise from the names of their folders."""
    table = Path(csv).expanduser() if csv else None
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
