"""`onepix audit` against a torchattacks loop, and as the images grow. Usage: python -m benchmarks.audit [CIFAR]"""

import csv
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

import psutil

from benchmarks import data
from benchmarks.attackers import Task, Torchattacks, measure
from benchmarks.peers_report import matching_budget
from onepix_core import load_model
from onepix_core.images.datasets import CIFAR10
from onepix_core.images.encoding import png_bytes
from onepix_core.scoring.scorer import SET_UP_FROM

PIXELS, IMAGES = 3, 300
PEER = Torchattacks(50)  # what benchmarks.peers finds best for three pixels


def audit(images, model, budget):
    """The whole command, from starting Python to the written report."""
    with tempfile.TemporaryDirectory() as scratch:
        for index, (image, label) in enumerate(images):
            file = Path(scratch, "in", model.labels[label], f"{index}.png")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(png_bytes(image))
        options = [f"{scratch}/in", f"--out={scratch}/out", f"--pixels={PIXELS}", f"--budget={budget}", "--json"]
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "onepix_core.cli", "audit", *options], stdout=DEVNULL, stderr=DEVNULL
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.5)
        seconds = time.perf_counter() - started
        with Path(scratch, "out/attacks.csv").open(encoding="utf-8") as file:
            rows = [
                {"success": row["success"] == "True", "queries": int(row["queries"])} for row in csv.DictReader(file)
            ]
    fooled = sum(row["success"] for row in rows)
    print(
        f"audit of {len(rows)} at {budget} queries: {fooled} fooled, {seconds:.1f} s, {peak / 1e6:,.0f} MB", flush=True
    )
    return rows


def main(cifar=CIFAR10):
    model = load_model()
    many = data.cifar(model, cifar, slice(1700, 5000), 10 * IMAGES)
    images = many[-IMAGES:]
    theirs = [measure(PEER, Task(model, *pair, PIXELS, 1, 2000, seed)) for seed, pair in enumerate(images)]
    fooled, seconds = (sum(row[key] for row in theirs) for key in ("success", "seconds"))
    print(f"torchattacks on {IMAGES} at 2,000 queries: {fooled} fooled, {seconds:.1f} s", flush=True)
    # A smaller budget would be scored on the plain path, which is slower.
    budget = max(SET_UP_FROM, matching_budget(audit(images, model, 500), theirs))
    audit(images, model, budget)
    audit(many, model, budget)


if __name__ == "__main__":
    main(*sys.argv[1:])
