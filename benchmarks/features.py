"""Each feature's seconds as a command and from Python, on a small and on a large input.

Usage: python -m benchmarks.features CIFAR10 CARS, each a folder with a folder a class under train/ and test/ or val/
"""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from onepix_core import attack, audit, certify, defend, load_image, load_model, vulnerability_map
from onepix_core.colour.cars import Cars
from onepix_core.colour.evaluation import evaluate
from onepix_core.colour.recogniser import Recogniser
from onepix_core.explain.ripple import ripple
from onepix_core.explain.saliency import saliency
from onepix_core.images.gallery import photographs
from onepix_core.reporting.slides import animation, slide

REPEATS, LONG_SECONDS = 3, 10


def seconds(work):
    """The median, or a single run if that is long. Each repeat has a new folder, so that nothing is resumed."""
    times = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            work(folder)
            times.append(time.perf_counter() - started)
        if times[0] > LONG_SECONDS:
            break
    return f"{statistics.median(times):.2f}"


def command(arguments, folder):
    line = [sys.executable, "-m", "onepix_core.cli", *map(str, arguments)]
    subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def predict(model, files, _):
    model.predict([load_image(file) for file in files])


def explain(model, file, _):
    result = attack(model, load_image(file), budget=100)
    ripple(model, result)
    saliency(model, np.stack([result.original, result.image]), result.goal.true_class)


def linked(files, folder):
    folder.mkdir()
    for file in files:
        (folder / file.name).symlink_to(file)
    return folder


def cases(cifar, cars, scratch):
    """(title, the command's arguments, the same in Python with the model loaded)."""
    tiny = sorted(cifar.glob("test/*/*"), key=lambda file: file.name)[5000:]  # no choice was made on these
    photos, crops = [sample.path for sample in photographs().values()], sorted(cars.glob("*/*/*"))
    small, large, colours = load_model(), load_model("resnet18"), Recogniser.load()
    yield "--help", ["--help"], None
    yield "models", ["models"], None
    for model, files in ((small, tiny), (large, photos)):
        name, file, image = ["--model", model.name], files[0], load_image(files[0])
        for some in (files[:1], files):
            yield f"predict {len(some)}, {model.name}", ["predict", *some, *name], partial(predict, model, some)
        unlikely = int(model.predict([image]).argmin())  # as the target, so that the whole budget is spent
        for defence in (None, "repair"):
            attacked, options = (defend(model, defence), [f"--defence={defence}"]) if defence else (model, [])
            search = partial(attack, attacked, image, budget=500, target=unlikely)
            arguments = ["attack", file, "--budget=500", f"--target={unlikely}", *name, *options]
            yield f"attack, {attacked.name}", arguments, lambda _, search=search: search()
        result = search()
        yield f"slide and GIF, {model.name}", None, lambda _, result=result: (slide(result), animation(result))
        arguments = ["explain", file, "--budget=100", "--out=why.png", *name]
        yield f"explain, {model.name}", arguments, partial(explain, model, file)
    yield "map", ["map", tiny[0]], lambda _: vulnerability_map(small, load_image(tiny[0]))
    certified = load_model("cifar-cnn-certified")
    for some in (tiny[:1], tiny[:200]):
        arguments = ["certify", *some, "--model", certified.name]
        yield f"certify {len(some)}", arguments, lambda _, s=some: [certify(certified, file) for file in s]
    for count in (5, 200):
        folder = linked(tiny[:count], scratch / str(count))
        command = ["audit", folder, "--out=out", "--pixels=1", "--upload-sample=0"]
        yield f"audit {count}", command, lambda out, f=folder: audit(small, f, out=out, pixels=1, upload_sample=0)
    for some in (crops[:1], crops):
        arguments = ["colour", "predict", *some]
        yield f"colour predict {len(some)}", arguments, lambda _, s=some: colours.read(list(map(load_image, s)))
    yield "colour evaluate", ["colour", "evaluate", cars], lambda _: evaluate(colours, Cars.load(cars))
    yield "colour train", ["colour", "train", cars, "--epochs=1", "--out=out"], None
    for data in (cars, cifar):
        yield f"train on {data.name}", ["train", data, "--variant=alexnet", "--epochs=1", "--out=out"], None
    yield "lab defences", ["lab", "defences", cifar, "--images=2", "--out=out"], None


def main(cifar, cars):
    print("Feature | command | Python")
    with tempfile.TemporaryDirectory() as scratch:
        for title, arguments, call in cases(Path(cifar).resolve(), Path(cars).resolve(), Path(scratch)):
            ways = (arguments and partial(command, arguments), call)
            print(title, *(seconds(way) if way else "" for way in ways), sep=" | ", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
