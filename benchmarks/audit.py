"""`onepix audit` against a torchattacks loop, and as the images grow."""

import argparse
import csv
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import DEVNULL

import psutil

from benchmarks import data, runs
from benchmarks.attackers import Task, Torchattacks, measure
from benchmarks.tuning import best_population
from onepix_core import load_model
from onepix_core.images.datasets import CIFAR10
from onepix_core.images.encoding import png_bytes
from onepix_core.scoring.scorer import SET_UP_FROM

PIXELS = 3
AUDIT_BUDGET = 500  # its default


def audit(images, model, budget):
    """The whole command, from starting Python to the written report."""
    with tempfile.TemporaryDirectory() as scratch:
        for index, (image, label) in enumerate(images):
            file = Path(scratch, "in", model.labels[label], f"{index}.png")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(png_bytes(image))
        options = [f"{scratch}/in", f"--out={scratch}/out", f"--pixels={PIXELS}", f"--budget={budget}", "--json"]
        options.append("--upload-sample=0")  # the loop that it is compared with has no robust attacks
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
            rows = [{"found_at": int(row["found_at"]) if row["found_at"] else None} for row in csv.DictReader(file)]
    print(
        f"| `onepix audit`, {budget:,} queries | {len(rows):,} | {runs.fooled(rows):,} | {seconds:.1f} "
        f"| {peak / 1e9:.2f} GB |",
        flush=True,
    )
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cifar", nargs="?", default=CIFAR10, help="or a folder of train/ and test/CLASS/IMAGE")
    parser.add_argument("--images", type=int, default=100, help="to compare on; the last audit takes ten times as many")
    parser.add_argument("--queries", type=int, default=2000, help="torchattacks' budget")
    parser.add_argument("--out", type=Path, default=runs.OUT, help="where benchmarks.peers keeps its tuning")
    options = parser.parse_args()
    model = load_model()
    many = data.cifar(model, options.cifar, data.CIFAR_MEASURING, 10 * options.images)
    task = Task(model, many[-options.images :], PIXELS, options.queries)
    population = best_population(model, options.cifar, PIXELS, options.queries, options.images, options.out)
    peer = Torchattacks.at_best_batch(task, population)
    theirs = measure(peer, task)
    print("| Run | Images | Fooled | Seconds | Peak memory |\n|---|---|---|---|---|")
    print(f"| {peer}, {task.budget:,} queries | {len(theirs)} | {runs.fooled(theirs)} | {runs.seconds(theirs):.1f} | |")
    run_at = cache(lambda budget: audit(task.examples, model, budget))
    # A smaller budget would be scored on the plain path, which is slower.
    match = runs.match(run_at(AUDIT_BUDGET), theirs, lambda budget: run_at(max(SET_UP_FROM, budget)))
    audit(many, model, max(SET_UP_FROM, match["budget"]) if match else AUDIT_BUDGET)


if __name__ == "__main__":
    main()
