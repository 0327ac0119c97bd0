"""Queries a second and memory, through attack(). Usage: python -m benchmarks.scoring [rates] [plain] [memory]"""

import resource
import subprocess
import sys
import time
from dataclasses import replace

import torch

from benchmarks.attackers import Counted
from onepix_core import Classifier, attack, load_image, load_model
from onepix_core.images.gallery import photographs
from onepix_core.optimizers.table import make_optimizer

PHOTO = "lorikeet"
PEER_BATCHES = (128, 8, 4)  # its default, and the two that are quickest on a CPU
SETTINGS = {
    "16 queries": {"budget": 16},
    "64 queries": {"budget": 64},
    "de, 50 pixels": {"optimizer": "de", "pixels": 50, "budget": 64},
    "de, three 20×20 squares": {"optimizer": "de", "pixels": 3, "size": 20, "budget": 64},
    "sparse-rs, 3 pixels": {"optimizer": "sparse-rs", "pixels": 3, "budget": 64},
}


def timed_attack(model, **options):
    """(queries, seconds). The least likely class is the target, so that the search uses its whole budget."""
    image = model.resize(load_image(photographs()[PHOTO].path))
    target = int(model.predict([image]).argmin())
    started = time.perf_counter()
    queries = attack(model, image, target=target, device="cpu", **options).queries
    return queries, time.perf_counter() - started


def peer_rate(model, batch):
    from torchattacks import OnePixel

    image = model.resize(load_image(photographs()[PHOTO].path))
    module, label = Counted(model), torch.tensor([model.predict([image]).argmax()])
    method = OnePixel(module, pixels=1, steps=0, popsize=130, inf_batch=batch)
    started = time.perf_counter()
    method(torch.tensor(image).permute(2, 0, 1)[None].contiguous() / 255, label)
    return module.queries / (time.perf_counter() - started)


def rates():
    for name, budget in (("resnet18", 600), ("resnet50", 400)):
        model = load_model(name)
        timed_attack(model, budget=64)
        peer = {batch: peer_rate(model, batch) for batch in PEER_BATCHES}
        print(name, "torchattacks:", ", ".join(f"{rate:.1f} in batches of {batch}" for batch, rate in peer.items()))
        cases = {each: {"optimizer": each} for each in ("hotspot", "de", "pso", "ga", "random")}
        for case, options in (cases | {"hotspot, three 3×3": {"pixels": 3, "size": 3}}).items():
            queries, seconds = timed_attack(model, budget=budget, **options)
            rate = queries / seconds
            print(
                f"  {case}: {rate:.0f}, {rate / peer[128]:.1f}× its default, {rate / max(peer.values()):.1f}× its best"
            )


def plain(names=("cifar-cnn", "mobilenet-v3", "efficientnet-b0", "resnet18", "inception-v3", "vit-b16")):
    """Against the untouched module, given each generation in plain batches."""
    for name in names:
        model, ratios = load_model(name), {}
        untouched = Classifier.from_function(model.forward, input_size=model.input_size, labels=model.labels)
        cases = list(SETTINGS.items())[: 2 if name in ("inception-v3", "vit-b16") else None]
        if name in ("cifar-cnn", "efficientnet-b0"):  # their set-up takes longest to repay
            cases += [(f"{case}, at 256", options | {"budget": 256}) for case, options in cases[1:4]]
        for case, options in cases:
            repeats = range(5 if name in ("cifar-cnn", "mobilenet-v3") else 1)
            # A new Classifier is set up afresh.
            pairs = [[timed_attack(each, **options)[1] for each in (untouched, replace(model))] for _ in repeats]
            theirs, ours = map(min, zip(*pairs, strict=True))
            ratios[case] = f"{theirs / ours:.2f}× ({ours:.2f} s)"
        print(name, "speed over plain batches, set-up included:", ratios, flush=True)


def memory():
    for budget in (1000, 10_000):
        subprocess.run([sys.executable, "-c", f"from benchmarks.scoring import peak; peak({budget})"], check=True)


def peak(budget):
    timed_attack(load_model("resnet50"), optimizer=make_optimizer("de", {"population": 1000}), budget=budget)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"ResNet-50, population 1,000, {budget:,} queries: peak {megabytes:,.0f} MB")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("memory", "rates", "plain"):  # a child inherits its parent's peak memory
        {"rates": rates, "plain": plain, "memory": memory}[part]()
