"""Run the studies that the pages show. After a kill it resumes.

Usage: python scripts/make_studies.py [race] [race-three-pixels] [architectures] [architectures-fewest] [proof]

To run one afresh, delete its file in assets/studies first. LOKY_MAX_CPU_COUNT=1 keeps it to one core.
"""

import sys
from functools import partial

from onepix_core import load_model
from onepix_core.cli.output import titled_progress_bar
from onepix_core.studies.engine import run_study
from onepix_core.studies.saved import SAVED, journal

if __name__ == "__main__":
    for name in sys.argv[1:] or SAVED:
        study = SAVED[name]
        models = list(map(load_model, study.models))
        with titled_progress_bar() as advance:
            report = partial(advance, name)
            run_study(study.plan(models), models, study.collection, journal(name), device="cpu", on_progress=report)
