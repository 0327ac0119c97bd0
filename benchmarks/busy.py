"""How much an attack slows beside one busy program a core. Usage: python -m benchmarks.busy"""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from statistics import median

from benchmarks.visitor import visit
from onepix_core import attack, load_image, load_model
from onepix_core.images.gallery import photographs
from tests.browser.harness import serve

SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"
BUDGETS = {"cifar-cnn": 500, "resnet18": 100}
REPEATS = 3


@contextmanager
def busy_programs(count):
    with ExitStack() as programs:
        for _ in range(count):
            programs.callback(programs.enter_context(subprocess.Popen([sys.executable, "-c", SPIN])).kill)
        yield


def seconds(model, budget):
    """The least likely class is the target, so that the search uses its whole budget."""
    image = model.resize(load_image(photographs()["lorikeet"].path))
    target = int(model.predict([image]).argmin())
    started = time.perf_counter()
    attack(model, image, target=target, budget=budget, device="cpu")
    return time.perf_counter() - started


async def in_the_app(server):
    """From the click to the verdict, with a new seed each time so that no result is remembered."""
    seeds = iter(range(1, 100))
    async with visit(server.url, "image=00000&target=9") as visitor:

        async def verdicts():
            return median([(await visitor.attack(BUDGETS["cifar-cnn"], next(seeds)))[1] for _ in range(REPEATS)])

        await verdicts()
        quiet = await verdicts()
        with busy_programs(os.cpu_count()):
            report("The app, cifar-cnn", quiet, await verdicts())


def report(case, quiet, busy):
    print(f"{case}: {quiet:.2f} s alone, {busy:.2f} s beside them, {busy / quiet:.1f}× slower")


def main():
    for name, budget in BUDGETS.items():
        model = load_model(name)
        seconds(model, budget)
        quiet = median(seconds(model, budget) for _ in range(REPEATS))
        with busy_programs(os.cpu_count()):
            busy = median(seconds(model, budget) for _ in range(REPEATS))
        report(f"{name}, {budget} queries", quiet, busy)
    with serve() as server:
        asyncio.run(in_the_app(server))


if __name__ == "__main__":
    main()
