"""robust=True on photos of a phone's size: what survives other handlings, and what it costs. See docs/uploads.md.

Finished runs are kept in --out, so it resumes after a kill. Empty that folder to measure afresh.
"""

import argparse
import io
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
import timm
import torch
from PIL import Image

from benchmarks import data, runs
from benchmarks.uploads import HANDLINGS
from onepix_core import attack, load_model
from onepix_core.images.encoding import jpeg_bytes
from onepix_core.models.registry import MODELS


def enlarged(photo, megapixels=12):
    scale = (megapixels * 1e6 / photo[..., 0].size) ** 0.5
    return np.array(Image.fromarray(photo).resize((round(scale * photo.shape[1]), round(scale * photo.shape[0]))))


def own_pipeline(name):
    """The model as a site would run it: timm's network behind its torchvision transforms, with nothing of ours."""
    network = timm.create_model(MODELS[name].weights, pretrained=True).eval()
    transforms = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    return torch.inference_mode()(lambda picture: int(network(transforms(picture)[None]).argmax()))


def attacked(model, site, photo, label, search):
    result = attack(model, photo := enlarged(photo), robust=True, device="cpu", **search)
    clean, sent = Image.fromarray(photo), Image.open(io.BytesIO(jpeg_bytes(result.photo)))
    fair = {name: handle for name, handle in HANDLINGS.items() if site(handle(clean)) == label}
    return {
        "success": result.success,
        "dots": len(result.edits),
        "area": float((result.photo != photo).any(axis=2).mean()),
        "queries": result.queries,
        "file": site(sent) != label,
        "fooled": {name: site(handle(sent)) != label for name, handle in fair.items()},
    }


def survival(options):
    search = {"optimizer": "hotspot", "pixels": 200, "budget": 5000} if options.black_box else {}
    print("| Model | Photos | Successes | File fools it | Copies that fool it | Median dots | Median area |")
    for name in options.model:
        model, site = load_model(name), own_pipeline(name)
        kept = runs.Kept(options.out / f"robust-{name}{'-black-box' * options.black_box}.json")
        photos = data.imagenet_photos(model, options.imagenet, options.photos)
        rows = [kept.get(str(n), attacked, model, site, *each, search) for n, each in enumerate(photos)]
        copies = [fooled for row in rows for fooled in row["fooled"].values()]
        counts = " | ".join(str(sum(row[key] for row in rows)) for key in ("success", "file"))
        dots, area = (median(row[key] for row in rows) for key in ("dots", "area"))
        print(f"| {name} | {len(rows)} | {counts} | {sum(copies)} of {len(copies)} | {dots} | {area:.2%} |")


def seconds(model, photo, **options):
    started = time.perf_counter()
    attack(model, photo, pixels="auto", device="cpu", **options)
    return time.perf_counter() - started


def cost_at(name, imagenet, count, megapixels):
    """In a process of its own, so that the peak memory is this size's."""
    model = load_model(name)
    photos = [photo for photo, _ in data.imagenet_photos(model, imagenet, count)]
    seconds(model, photos[0], budget=64)  # set-up is paid once for a model
    robust = median(seconds(model, enlarged(photo, megapixels), robust=True) for photo in photos)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    plain = f"{median(seconds(model, enlarged(photo)) for photo in photos):.1f}" if megapixels == 12 else ""
    return f"| {name} | {megapixels} | {robust:.1f} | {plain} | {peak:.2f} |"


def cost(options):
    print("| Model | Megapixels | Robust, s | Plain, s | Peak memory, GB |")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as alone:
        for name in options.model:
            for megapixels in (2, 12, 48):
                print(alone.submit(cost_at, name, options.imagenet, options.photos, megapixels).result())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["survival", "cost"])
    parser.add_argument("--imagenet", type=Path, required=True, help="a folder of WORDNET_ID/IMAGE")
    parser.add_argument("--model", nargs="+", default=["resnet18"])
    parser.add_argument("--photos", type=int, default=30)
    parser.add_argument("--black-box", action="store_true", help="hotspot, up to its first success or 5,000 queries")
    parser.add_argument("--out", type=Path, default=runs.OUT)
    options = parser.parse_args()
    {"survival": survival, "cost": cost}[options.part](options)


if __name__ == "__main__":
    main()
