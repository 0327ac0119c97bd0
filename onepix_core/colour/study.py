"""Train and evaluate every row of the study's tables."""

from functools import partial
from pathlib import Path

from onepix_core.arrays import TitledProgress
from onepix_core.colour.cars import Cars
from onepix_core.colour.evaluation import evaluate
from onepix_core.colour.experiments import ROWS
from onepix_core.colour.figures import ColourStudy
from onepix_core.colour.training import train
from onepix_core.files import write_whole

STUDY_FILE = "colour.study.json"


def run_experiments(
    cars: Cars, out: Path, *, epochs: int | None, device: str, on_progress: TitledProgress
) -> ColourStudy:
    """Train and evaluate each row of the study's tables. Run again with the same `out`, it resumes."""
    rows = {}
    for key, row in ROWS.items():
        model = train(
            cars, row.experiment(epochs), out / key, device=device, on_progress=partial(on_progress, row.title)
        )
        rows[key] = evaluate(model, cars)
    study = ColourStudy(rows=rows)
    write_whole(out / STUDY_FILE, study.model_dump_json().encode())
    return study
