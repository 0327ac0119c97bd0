"""How many photos pixels="auto" fools with its default settings. Each search is stopped at its first success.

Finished runs are kept in --out, so it resumes after a kill. Empty that folder to measure afresh.
"""

import argparse
import resource
from pathlib import Path
from statistics import median
from threading import Event

from benchmarks import data, runs
from benchmarks.fewest import pixels_changed
from onepix_core import attack, load_model


def first_success(model, image, label):
    stop = Event()
    result = attack(
        model, image, pixels="auto", stop=stop, on_progress=lambda _, frames: frames[-1].needed and stop.set()
    )
    return result.found_at if pixels_changed(model, image, label, result.image) else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--imagenet", type=Path, required=True, help="a folder of WORDNET_ID/IMAGE")
    parser.add_argument("--model", nargs="+", required=True)
    parser.add_argument("--photos", type=int, default=39, help="from the gallery, and as many from ImageNet")
    parser.add_argument("--out", type=Path, default=runs.OUT)
    options = parser.parse_args()
    for name in options.model:
        model, kept = load_model(name), runs.Kept(options.out / f"fooled-{name}-{options.photos}.json")
        examples = data.gallery_and_imagenet(model, options.imagenet, options.photos)
        tries = list(filter(None, (kept.get(str(n), first_success, model, *each) for n, each in enumerate(examples))))
        print(f"{name}: {len(tries)} of {len(examples)}, after {median(tries)} tries and at most {max(tries)}")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
