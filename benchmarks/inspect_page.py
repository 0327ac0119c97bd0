"""How quick the Inspect page and the weak-spot map are. Usage: python -m benchmarks.inspect_page"""

import time
from itertools import product

import numpy as np
from playwright.sync_api import expect

from benchmarks.page import show
from onepix_core import load_image, load_model, vulnerability_map
from onepix_core.images.gallery import cifar_sample
from onepix_core.search.threat import ONE_PIXEL
from tests.browser.harness import SCREEN, choose, chromium, open_attack, pick, run_to_verdict, serve, settle

KEY_TO_ANSWER = """(grid) => new Promise((resolve) => {
  const note = grid.getRootNode().querySelector(".note"), before = note.innerText, started = performance.now();
  for (const key of ["ArrowRight", "Enter"]) grid.dispatchEvent(new KeyboardEvent("keydown", { key }));
  const look = () => note.innerText === before ? requestAnimationFrame(look) : resolve(performance.now() - started);
  look();
})"""
VIEWS = {
    "Weak spots": ".map img[src]",
    "Ripple": ".attack img[src]",
    "Does it carry over?": ".card",
    "Accidents": ".rate >> nth=3",
}


def map_against_brute_force():
    model, ratios = load_model(), []
    edits = np.array([[(x, y, *rgb)] for y, x, rgb in product(range(32), range(32), product((0, 255), repeat=3))])
    for sample in list(cifar_sample().values())[200:204]:
        image, started = load_image(sample.path), time.perf_counter()
        found = vulnerability_map(model, image, device="cpu")
        ours = time.perf_counter() - started
        answers = np.concatenate(
            [model.answers(ONE_PIXEL.images(image, part)).classes for part in np.split(edits, 128)]
        )
        ratios.append((time.perf_counter() - started - ours) / ours)
        equal = np.array_equal(found.flips, (answers != found.true_class).reshape(32, 32, 8).any(axis=2))
        print(f"{sample.key}: {ours:.2f} s, {found.flips.sum()} flips, equal to brute force: {equal}")
    show("The map's speed over brute force", ratios, "times")


def views(page, server, model):
    open_attack(page, server)
    choose(page, "Model", model)
    run_to_verdict(page)
    page.get_by_role("link", name="Inspect").click()
    expect(page.locator(".answer")).to_contain_text("The model says")
    settle(page)
    show(f"{model}: painting to answer", [page.locator(".grid-image").evaluate(KEY_TO_ANSWER) for _ in range(15)], "ms")
    for view, first_picture in VIEWS.items():
        started = time.perf_counter()
        page.get_by_role("radio", name=view).click()
        page.locator(first_picture).first.wait_for()
        print(f"{model}: {view} {time.perf_counter() - started:.2f} s", flush=True)
        pick(page, "Paint")


def main():
    map_against_brute_force()
    with chromium() as browser, serve() as server:
        for model in ("Small CNN", "ResNet-18"):
            views(browser.new_page(viewport=SCREEN), server, model)


if __name__ == "__main__":
    main()
