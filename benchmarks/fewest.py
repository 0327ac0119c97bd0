"""pixels="auto" against σ-zero, on its authors' code. See docs/performance.md.

Finished runs are kept in --out, so it resumes after a kill. Empty that folder to measure afresh.
"""

import argparse
import runpy
import time
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import torch

from benchmarks import data, runs
from benchmarks.attackers import Counted
from onepix_core import attack, load_model


def pixels_changed(model, image, label, attacked):
    """None unless the plain pass on the 8-bit image is fooled."""
    return int((attacked != image).any(axis=2).sum()) if model.answer(attacked).classes != label else None


def sigma_zero(peer, model, image, label, steps):
    """One photo at a time, channels-last: on a CPU a batch is no quicker for each photo."""
    started = time.perf_counter()
    inputs = torch.tensor(image).permute(2, 0, 1)[None].contiguous() / 255
    found = peer(Counted(model, channels_last=True), inputs, torch.tensor([label]), steps=steps)
    seconds = time.perf_counter() - started
    attacked = (255 * found[0].detach()).round().permute(1, 2, 0).numpy().astype(np.uint8)
    return {"pixels": pixels_changed(model, image, label, attacked), "seconds": seconds}


def ours(model, image, label, time_limit):
    started = time.perf_counter()
    result = attack(model, image, pixels="auto", time_limit=time_limit, device="cpu")
    seconds = time.perf_counter() - started
    first = next((frame.seconds for frame in result.frames if frame.needed), None)
    return {"pixels": pixels_changed(model, image, label, result.image), "seconds": seconds, "first": first}


def side_by_side(peer, model, image, label, steps):
    theirs = sigma_zero(peer, model, image, label, steps)
    return {"σ-zero": theirs, "auto": ours(model, image, label, theirs["seconds"] * 100 / steps)}


def line(name, pairs):
    both = [pair for pair in pairs if pair["σ-zero"]["pixels"] and pair["auto"]["pixels"]]
    cells = [name, str(len(pairs))]
    for measure in (
        lambda side: str(sum(bool(pair[side]["pixels"]) for pair in pairs)),
        lambda side: f"{geometric_mean(pair[side]['pixels'] for pair in both):.1f}" if both else "",
        lambda side: f"{median(pair[side]['seconds'] for pair in pairs):.1f}",
    ):
        cells.append(f"{measure('σ-zero')}, {measure('auto')}")
    firsts = [pair["auto"]["first"] for pair in pairs if pair["auto"]["first"]]
    return f"| {' | '.join(cells)} | {median(firsts):.2f} |" if firsts else f"| {' | '.join(cells)} | |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sigma-zero", type=Path, required=True, help="a checkout of its authors' repository")
    parser.add_argument("--imagenet", type=Path, required=True, help="a folder of WORDNET_ID/IMAGE")
    parser.add_argument("--model", nargs="+", default=["resnet18", "resnet50", "vit-b16"])
    parser.add_argument("--photos", type=int, default=30, help="from the gallery, and as many from ImageNet")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--out", type=Path, default=runs.OUT)
    options = parser.parse_args()
    peer = runpy.run_path(str(options.sigma_zero / "sigma_zero_attack.py"))["sigma_zero"]
    lines = ["| Model | Photos | Fooled | Pixels | Seconds | `auto`'s first success, s |", "|---|---|---|---|---|---|"]
    for name in options.model:
        model, kept = load_model(name), runs.Kept(options.out / f"fewest-{name}-{options.photos}x{options.steps}.json")
        examples = data.gallery_and_imagenet(model, options.imagenet, options.photos)
        sigma_zero(peer, model, *examples[0], steps=2)  # neither pays for the first passes, or for set-up
        ours(model, *examples[0], time_limit=0.1)
        pairs = [kept.get(str(n), side_by_side, peer, model, *each, options.steps) for n, each in enumerate(examples)]
        lines.append(line(name, pairs))
    print("\n".join(lines))


if __name__ == "__main__":
    main()
