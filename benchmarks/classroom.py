"""Thirty visitors press "Run attack" together, on loopback. Usage: python -m benchmarks.classroom [ROUNDS]"""

import asyncio
import sys
from contextlib import AsyncExitStack

import numpy as np
import psutil

from benchmarks.visitor import visit
from onepix_core import attack, load_image, load_model
from onepix_core.images.gallery import cifar_sample, photographs
from tests.browser.harness import ONEPIX, serve

VISITORS, BUDGET, LIMIT_SECONDS = 30, 500, 600
PHOTO_VISITORS = 10


async def one_round(title, visitors, seed, process, seen):
    times = np.array(await asyncio.gather(*(visitor.attack(BUDGET, seed) for visitor in visitors.values())))
    seen += [(key, seed, visitor.player["frames"][-1]) for key, visitor in visitors.items()]
    first, finished, whole = np.quantile(times, 0.95, axis=0, method="higher")
    print(
        f"{title}: 95% had a first frame in {first:.1f} s, a verdict in {finished:.1f} s and saliency in "
        f"{whole:.1f} s; server {process.memory_info().rss / 1e6:,.0f} MB",
        flush=True,
    )


async def lesson(server, keys, rounds):
    process, seen = psutil.Process(server.process.pid), []
    async with AsyncExitStack() as stack:
        visitors = {key: await stack.enter_async_context(visit(server.url, f"image={key}")) for key in keys}
        for seed in range(rounds):
            await one_round(f"Runs to {(seed + 1) * VISITORS}", visitors, seed, process, seen)
        heavy = await stack.enter_async_context(visit(server.url, "model=vit-b16&image=lorikeet"))
        searching = asyncio.create_task(heavy.attack(10_000, 0))
        await heavy.until(lambda: heavy.player["status"] == "searching" and len(heavy.player["frames"]) > 1)
        for seed in range(rounds, rounds + min(rounds, 3)):
            await one_round("Beside ViT", visitors, seed, process, seen)
        print(f"ViT is still searching: {not searching.done()}, at {heavy.player['frames'][-1]['queries']} tries")
        searching.cancel()
    return seen


async def photos(server):
    links = (f"model=resnet18&image={key}&pixels=auto&optimizer=guided" for key in list(photographs())[:PHOTO_VISITORS])
    async with AsyncExitStack() as stack:
        visitors = [await stack.enter_async_context(visit(server.url, link)) for link in links]
        times = await asyncio.gather(*(visitor.first_success(BUDGET) for visitor in visitors))
    print(f"{len(times)} on ResNet-18 with auto: first successes after {min(times):.1f} to {max(times):.1f} s")


def main(rounds=10):
    model, samples = load_model(), cifar_sample()
    images = {key: load_image(sample.path) for key, sample in samples.items()}
    right = [key for key in images if model.labels[model.predict([images[key]]).argmax()] == samples[key].label]
    with serve((*ONEPIX[:-1], "--shared", "--port")) as server:
        seen = asyncio.run(asyncio.wait_for(lesson(server, right[:VISITORS], int(rounds)), LIMIT_SECONDS))
    with serve((*ONEPIX[:-1], "--shared", "--port")) as server:
        asyncio.run(asyncio.wait_for(photos(server), LIMIT_SECONDS))
    same = 0
    for key, seed, frame in seen:
        solo = attack(model, images[key], budget=BUDGET, seed=seed)
        same += (frame["queries"], frame["edits"]) == (solo.queries, [list(edit) for edit in solo.edits])
    print(f"{same} of {len(seen)} results equal their solo runs")


if __name__ == "__main__":
    main(*sys.argv[1:])
