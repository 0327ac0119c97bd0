"""Run the studies that the Race and Architectures pages open on. After a kill it resumes.

Usage: python scripts/make_studies.py [race] [architectures]

To run one afresh, delete its file in assets/studies first.
"""

import sys

from rich.progress import track

from onepix_core import load_model
from onepix_core.images.collection import Collection
from onepix_core.optimizers.table import make_optimizer
from onepix_core.reporting.names import contestants
from onepix_core.studies import engine, saved
from onepix_core.studies.executors import on_local_cores
from onepix_core.studies.plan import Plan

ARCHITECTURES = ("resnet18", "resnet50", "inception-v3", "efficientnet-b0", "vit-b16")


def run(name: str, model_names: tuple[str, ...], images: Collection, **settings: object) -> None:
    models, journal = [load_model(model) for model in model_names], saved.journal(name)
    plan = Plan(models=engine.describe(models), shared_images_only=True, **settings)
    worker = engine.make_worker(plan, models, "cpu")
    with journal.locked(), on_local_cores(worker, len(images.subjects)) as crew:
        study = journal.begin(engine.look_at_images(plan, images, crew))
        print(f"{name}: {len(study.images)} images, {len(study.rows)} of {study.total} attacks done", flush=True)
        for row, _ in track(engine.missing_attacks(study, images.subjects, crew), name, study.total - len(study.rows)):
            journal.add(row)


def race() -> None:
    run("race", ("cifar-cnn",), saved.cifar_images(), edits=((3, 2),), optimizers=contestants(), budget=2000)


def architectures() -> None:
    hotspot = {"hotspot": make_optimizer("hotspot")}
    run(
        "architectures",
        ARCHITECTURES,
        saved.gallery_images(),
        edits=saved.THREE_SETTINGS,
        optimizers=hotspot,
        budget=300,
    )


if __name__ == "__main__":
    for study_name in sys.argv[1:] or ("race", "architectures"):
        {"race": race, "architectures": architectures}[study_name]()
