"""hotspot against Sparse-RS and torchattacks, each on its authors' code. See docs/performance.md.

Finished runs are kept in --out, so it resumes after a kill. Empty that folder to measure afresh.
"""

import argparse
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import data, runs
from benchmarks.attackers import Hotspot, SparseRs, Task, Torchattacks, measure
from benchmarks.peers_report import brute_force_line, draw_charts, tables
from benchmarks.tuning import best_population
from onepix_core import attack, load_model
from onepix_core.images.datasets import CIFAR10
from onepix_core.scoring.scorer import Scorer
from onepix_core.search.threat import ONE_PIXEL


@dataclass(frozen=True)
class Case:
    title: str
    model: str
    pixels: int
    images: int
    budget: int
    peers: tuple[str, ...] = ("Sparse-RS", "torchattacks")
    targeted: bool = False


CASES = {
    "cifar-1": Case("CIFAR-10, 1 pixel", "cifar-cnn", 1, 100, 2000),
    "cifar-3": Case("CIFAR-10, 3 pixels", "cifar-cnn", 3, 100, 2000),
    "resnet18-10": Case("ResNet-18, 10 pixels", "resnet18", 10, 12, 500),
    "cifar-3-targeted": Case("CIFAR-10, 3 pixels, targeted", "cifar-cnn", 3, 100, 2000, ("Sparse-RS",), targeted=True),
    "resnet18-50": Case("ResNet-18, 50 pixels", "resnet18", 50, 12, 500, ("Sparse-RS",)),
}
BRUTE_FORCE, BRUTE_FORCE_QUERIES = "brute-force", 500
DEFAULT_PARTS = ["cifar-1", "cifar-3", "resnet18-10"]


class Benchmark:
    def __init__(self, options):
        self.options, self.model = options, cache(load_model)

    def case(self, name):
        case = CASES[name]
        return replace(case, images=self.options.images or case.images, budget=self.options.queries or case.budget)

    def kept(self, name):
        """The sizes are in the file's name, so that a small trial is never resumed as the real thing."""
        case = self.case(name)
        return runs.Kept(self.options.out / f"{name}-{case.images}x{case.budget}.json")

    def task(self, case):
        model = self.model(case.model)
        if case.model == "cifar-cnn":
            examples = data.cifar(model, self.options.cifar, data.CIFAR_MEASURING, case.images)
        else:
            examples = data.imagenet(model, self.options.imagenet, case.images)
        return Task(model, examples, case.pixels, case.budget, case.targeted)

    def peer(self, name, task):
        if name == "Sparse-RS":
            return SparseRs.at_best_batch(task, self.options.sparse_rs)
        case = self.case("cifar-1" if task.pixels == 1 else "cifar-3")  # tuning on ResNet-18 would take too long
        model, options = self.model(case.model), self.options
        population = best_population(model, options.cifar, case.pixels, case.budget, case.images, options.out)
        return Torchattacks.at_best_batch(task, population)

    def compare(self, name):
        task, kept = self.task(self.case(name)), self.kept(name)
        ours = kept.get("hotspot", measure, Hotspot(), task)

        def against(peer_name):
            """The match is timed straight after the peer, and kept with it, since a machine's speed drifts."""
            peer = self.peer(peer_name, task)
            rows = measure(peer, task)
            match = runs.match(ours, rows, lambda budget: measure(Hotspot(), replace(task, budget=budget)))
            return {"setting": str(peer), "rows": rows, "match": match}

        for peer_name in self.case(name).peers:
            kept.get(peer_name, against, peer_name)

    def brute_force(self):
        task = self.task(self.case("cifar-1"))
        self.kept("cifar-1").get(BRUTE_FORCE, _found_and_findable, task)

    def report(self):
        results = {self.case(name): self.kept(name).parts for name in CASES}
        results = {case: parts for case, parts in results.items() if parts.keys() >= {"hotspot", *case.peers}}
        if results:
            print(f"\n{tables(results)}")
            draw_charts(results, self.options.charts or self.options.out)
        if counts := self.kept("cifar-1").parts.get(BRUTE_FORCE):
            print(f"\n{brute_force_line(queries=BRUTE_FORCE_QUERIES, **counts)}")


def _found_and_findable(task):
    edits = ONE_PIXEL.space((32, 32)).corner_edits(np.arange(8 * 32 * 32))[:, None]
    found = findable = 0
    for seed, (image, label) in enumerate(task.examples):
        success = attack(task.model, image, budget=BRUTE_FORCE_QUERIES, seed=seed, device="cpu").success
        found += success
        score = Scorer(task.model, image, len(edits), "cpu")
        findable += success or any((part.classes != label).any() for part in score(ONE_PIXEL.images(image, edits)))
    return {"images": len(task.examples), "found": found, "findable": findable}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sparse-rs", type=Path, required=True, help="a checkout of fra31/sparse-rs")
    parser.add_argument("--cifar", default=CIFAR10, help=f"{CIFAR10}, or a folder of train/ and test/CLASS/IMAGE")
    parser.add_argument("--imagenet", type=Path, help="a folder of WORDNET_ID/IMAGE, for the ResNet-18 cases")
    parser.add_argument("--only", nargs="*", choices=[*CASES, BRUTE_FORCE], default=DEFAULT_PARTS, help="parts to run")
    parser.add_argument("--images", type=int, help="in place of each case's own number")
    parser.add_argument("--queries", type=int, help="in place of each case's own budget")
    parser.add_argument("--out", type=Path, default=runs.OUT)
    parser.add_argument("--charts", type=Path, help="the folder to draw in, such as docs; by default --out")
    options = parser.parse_args()
    if not (options.sparse_rs / "rs_attacks.py").is_file():
        parser.error(f"'{options.sparse_rs}' holds no rs_attacks.py.")
    if any("resnet18" in name for name in options.only) and not (options.imagenet and options.imagenet.is_dir()):
        parser.error("The ResNet-18 cases need --imagenet FOLDER.")
    benchmark = Benchmark(options)
    for name in options.only:
        if name == BRUTE_FORCE:
            benchmark.brute_force()
        else:
            benchmark.compare(name)
    benchmark.report()


if __name__ == "__main__":
    main()
