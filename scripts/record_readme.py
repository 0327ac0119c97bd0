"""Record the README's animation from the real app, on a photograph. Usage: python -m scripts.record_readme"""

import io
import time
from itertools import pairwise

from PIL import Image
from playwright.sync_api import expect

from onepix_core.paths import APP_ROOT
from tests.browser.harness import SCREEN, choose, chromium, open_attack, press, serve, settle

WIDTH = 1024
FIRST_MS, PAUSE_MS, LAST_MS = 1200, 200, 3500


def main() -> None:
    with chromium() as browser, serve() as server:
        page = browser.new_page(viewport=SCREEN)
        open_attack(page, server)
        choose(page, "Model", "ResNet-18")
        page.get_by_title("goldfish").first.click()
        expect(page.locator(".headline")).to_contain_text("goldfish")
        settle(page)
        opening, shots, times = page.screenshot(), [], []
        press(page, "Run attack")
        while not page.locator("[data-verdict]").count():
            times.append(time.perf_counter())
            shots.append(page.screenshot())
            page.wait_for_timeout(PAUSE_MS)
        times.append(time.perf_counter())
        expect(page.locator(".saliency img")).to_have_count(3)
        shots = [opening, *shots, page.screenshot()]
    size = (WIDTH, WIDTH * SCREEN["height"] // SCREEN["width"])
    frames = [Image.open(io.BytesIO(shot)).convert("RGB").resize(size, Image.Resampling.LANCZOS) for shot in shots]
    lengths = [FIRST_MS, *(round(1000 * (end - start)) for start, end in pairwise(times)), LAST_MS]
    frames[0].save(APP_ROOT / "docs/attack.webp", save_all=True, append_images=frames[1:], duration=lengths, quality=80)


if __name__ == "__main__":
    main()
