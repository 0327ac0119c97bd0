"""hotspot against torchattacks, ART and Sparse-RS. See docs/performance.md. It resumes after a kill."""

import argparse
import json
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.attackers import Art, Ours, Task, Torchattacks, measure
from benchmarks.peers_report import matching_budget, report
from onepix_core import attack, load_model
from onepix_core.optimizers.corner_edits import CornerEdits
from onepix_core.scoring.scorer import Scorer
from onepix_core.search.space import Space

TUNING_IMAGES = 30
SETTINGS = {  # the quickest first
    "torchattacks": [Torchattacks(100), Torchattacks(50), Torchattacks(20)],
    "ART": [Art("DE"), Art("CMA-ES"), Art("CMA-ES", starts=4)],
}
IMAGENET_BATCH = 8  # on a CPU, twice as fast as torchattacks' default of 128
BRUTE_FORCE_QUERIES = 500


@dataclass(frozen=True)
class Case:
    model: str
    pixels: int
    size: int = 1
    libraries: tuple[str, ...] = ()
    """A case with libraries is timed. The others compare queries only."""
    targeted: bool = False


CASES = {
    "cifar-1": Case("cifar-cnn", 1, libraries=("torchattacks", "ART")),
    "cifar-3": Case("cifar-cnn", 3, libraries=("torchattacks", "ART")),
    "resnet18-10": Case("resnet18", 10, libraries=("torchattacks",)),
    "cifar-3-targeted": Case("cifar-cnn", 3, targeted=True),
    "resnet18-3-squares": Case("resnet18", 3, size=3),
    "resnet18-50": Case("resnet18", 50),
}
PARTS_OF_A_RUN = ["tuning", *CASES, "brute-force"]


class Benchmark:
    def __init__(self, cifar, imagenet, out):
        self.out, self.model = out, cache(load_model)
        self.images = cache(
            lambda model, part="measuring": (
                data.imagenet(self.model(model), imagenet, 30)
                if model != "cifar-cnn"
                else data.cifar(self.model(model), cifar, *CIFAR_IMAGES[part])
            )
        )

    def tasks(self, case, part="measuring"):
        model, budget = self.model(case.model), 2000 if case.model == "cifar-cnn" else 1000
        for seed, (image, label) in enumerate(self.images(case.model, part)):
            target = (label + 1 + seed % 9) % 10 if case.targeted else None
            yield Task(model, image, label, case.pixels, case.size, budget, seed, target)

    def rows(self, name, tasks, jobs):
        """Each job on each task, taking turns so that a slow minute hits all alike. Finished rows are kept."""
        file = self.out / f"{name}.json"
        rows = json.loads(file.read_text()) if file.exists() else {}
        for task in tasks:
            for key, job in jobs.items():
                if len(rows.setdefault(key, [])) == task.seed:
                    rows[key].append(job(task) if callable(job) else measure(job, task))
                    file.with_suffix(".partial").write_text(json.dumps(rows))
                    file.with_suffix(".partial").replace(file)
        return rows

    def best_setting(self, library, case):
        """Most images fooled, then quickest. ImageNet takes the choice made for three pixels on CIFAR-10."""
        tuned_on = Case("cifar-cnn", min(case.pixels, 3))
        settings = {repr(setting): setting for setting in SETTINGS[library]}
        rows = self.rows(f"tuning-{library}-{tuned_on.pixels}", self.tasks(tuned_on, "tuning"), settings)
        best = max(rows, key=lambda key: sum(row["success"] for row in rows[key]))
        return settings[best] if case.model == "cifar-cnn" else replace(settings[best], batch=IMAGENET_BATCH)

    def run_case(self, name):
        case, tasks = CASES[name], list(self.tasks(CASES[name]))
        peers = {repr(setting): setting for setting in (self.best_setting(key, case) for key in case.libraries)}
        peers["Sparse-RS"] = Ours("sparse-rs", untouched=bool(case.libraries))
        for attacker in (Ours("hotspot"), *peers.values()):  # imports and set-up are not part of any attack
            attacker.search(replace(tasks[0], budget=800 if case.model == "cifar-cnn" else 200))
        rows = self.rows(name, tasks, {"hotspot": Ours("hotspot"), **peers})
        for peer in peers if case.libraries else ():
            if budget := matching_budget(rows["hotspot"], rows[peer]):
                self.rows(name, (replace(task, budget=budget) for task in tasks), {f"to match {peer}": Ours("hotspot")})

    def run(self, name):
        if name == "tuning":
            for case, library in product((CASES["cifar-1"], CASES["cifar-3"]), SETTINGS):
                print(case.pixels, "pixel(s):", self.best_setting(library, case))
        elif name == "brute-force":
            self.rows(name, self.tasks(CASES["cifar-1"]), {"hotspot": _found_and_findable})
        else:
            self.run_case(name)


CIFAR_IMAGES = {"measuring": (data.CIFAR_MEASURING, 200), "tuning": (data.CIFAR_TUNING, TUNING_IMAGES)}


def _found_and_findable(task):
    if attack(task.model, task.image, budget=BRUTE_FORCE_QUERIES, seed=task.seed).success:
        return {"found": True, "findable": True}
    corners = CornerEdits(Space(32, 32, 1, 1))
    score = Scorer(task.model, task.image, 1, 8192)
    batches = np.split(corners.edits(np.arange(8192))[:, None], 64)
    return {
        "found": False,
        "findable": any((logits.argmax(1) != task.label).any() for b in batches for logits in score(b)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cifar", default="cifar10", help="cifar10, or a folder of test/CLASS/IMAGE")
    parser.add_argument("--imagenet", required=True, help="a folder of WORDNET_ID/IMAGE")
    parser.add_argument("--out", type=Path, default=Path("benchmarks/out"))
    parser.add_argument("--only", nargs="*", choices=PARTS_OF_A_RUN, default=PARTS_OF_A_RUN)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(options.cifar, options.imagenet, options.out)
    for name in options.only:
        benchmark.run(name)
    report(CASES, options.out)


if __name__ == "__main__":
    main()
