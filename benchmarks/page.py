"""How quick the app is, measured in Chromium on loopback. Usage: python -m benchmarks.page"""

import io
import statistics
import time

import numpy as np
import pillow_heif
import psutil
from PIL import Image, ImageCms
from playwright.sync_api import expect

from onepix_core import load_image
from onepix_core.images.gallery import photographs
from tests.browser.harness import SCREEN, choose, chromium, enter, open_attack, press, run_to_verdict, serve, settle

REPEATS = 5
FIRST_FRAME = """() => new Promise((resolve) => {
  const root = [...document.querySelectorAll("*")].map((e) => e.shadowRoot).find((r) => r?.querySelector(".player"));
  const started = performance.now();
  [...document.querySelectorAll("button")].find((b) => b.innerText === "Run attack").click();
  const searching = () => root.querySelector(".headline").innerText.startsWith("Searching");
  const look = () => searching() && root.querySelector(".scrub").max > 0
    ? resolve((performance.now() - started) / 1000) : requestAnimationFrame(look);
  look();
})"""
PLAYBACK = """(canvas, seconds) => new Promise((resolve) => {
  const probe = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const started = performance.now();
  let frames = 0, blank = 0;
  const look = () => {
    probe.clearRect(0, 0, 1, 1);
    probe.drawImage(canvas, 9, 9, 1, 1, 0, 0, 1, 1);
    frames += 1;
    blank += !canvas.isConnected || probe.getImageData(0, 0, 1, 1).data[3] === 0;
    performance.now() - started < seconds * 1000 ? requestAnimationFrame(look) : resolve([frames / seconds, blank]);
  };
  requestAnimationFrame(look);
})"""


def show(name, values, unit):
    print(
        f"{name}: median {statistics.median(values):.2f} {unit}, from {min(values):.2f} to {max(values):.2f}",
        flush=True,
    )


def cold_start(browser):
    page = browser.new_page(viewport=SCREEN)
    started = time.perf_counter()
    with serve() as server:
        listening = time.perf_counter() - started
        page.goto(server.url, wait_until="commit")
        page.wait_for_function("document.querySelector('h1')", polling="raf")
        painted = time.perf_counter() - started
        page.close()
    return listening, painted


def seconds_until_idle(process):
    """To the start of the first quiet 0.2 s."""
    started = time.perf_counter()
    while process.cpu_percent(0.2) > 25:
        pass
    return time.perf_counter() - started - 0.2


def first_frames(page):
    times = []
    for seed in range(REPEATS):
        enter(page, Tries=300 + seed)
        times.append(page.evaluate(FIRST_FRAME))
        expect(page.locator(".note")).to_contain_text("Slowed down")
        page.locator(".scrub").press("End")
        settle(page)
    return times


def start_long_search(browser, server):
    page = browser.new_page(viewport=SCREEN)
    open_attack(page, server)
    choose(page, "Model", "ResNet-18")
    page.get_by_title("lorikeet").click()
    settle(page)
    page.get_by_text("Find the fewest pixels").click()
    settle(page)
    choose(page, "Optimizer", "Hotspot")
    enter(page, Pixels=1, Size=1, Tries=100_000)
    press(page, "Run attack")
    expect(page.locator(".note")).to_contain_text("so far")
    return page


def bundled_model(browser):
    with serve() as server:
        page, process = browser.new_page(viewport=SCREEN), psutil.Process(server.process.pid)
        open_attack(page, server)
        show("First frame, bundled model", first_frames(page), "s")
        devtools = page.context.new_cdp_session(page)
        for runs in (10, 20, 30):
            for _ in range(10):
                run_to_verdict(page)
            devtools.send("HeapProfiler.collectGarbage")
            heap = devtools.send("Runtime.getHeapUsage")["usedSize"]
            print(f"After {runs} runs: server {process.memory_info().rss / 1e6:.0f} MB, page {heap / 1e6:.0f} MB")
        page.close()


def resnet18(browser):
    with serve(env={"ONEPIX_GRACE_SECONDS": "1"}) as server:
        process = psutil.Process(server.process.pid)
        page = start_long_search(browser, server)
        rate, blank = page.locator(".picture").evaluate(PLAYBACK, 15)
        print(f"Playback during ResNet-18: {rate:.0f} frames a second, {blank} blank")
        started = time.perf_counter()
        page.locator(".stop").dispatch_event("click")
        page.locator("[data-verdict]").wait_for()
        print(f"Stop to verdict: {time.perf_counter() - started:.2f} s")
        settle(page)
        show("First frame, ResNet-18", first_frames(page), "s")
        page.close()
        start_long_search(browser, server).close()
        print(f"Closing the tab to an idle server, with 1 s of grace: {seconds_until_idle(process):.2f} s")


def phone_photos():
    picture = Image.open(photographs()["bison"].path).resize((8064, 6048), Image.Resampling.BICUBIC)
    grain = np.random.default_rng(0).integers(0, 8, (6048, 8064, 1), np.uint8)
    picture = Image.fromarray(np.minimum(np.asarray(picture), 247) + grain)
    exif = Image.Exif()
    exif[0x0112] = 6
    # Renamed, so that it is converted as a phone's Display P3 profile would be.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace("sRGB".encode("utf-16-be"), "wide".encode("utf-16-be"))
    files = {name: io.BytesIO() for name in ("JPEG", "JPEG with a colour profile", "HEIC with a colour profile")}
    picture.save(files["JPEG"], "JPEG", quality=92, exif=exif)
    picture.save(files["JPEG with a colour profile"], "JPEG", quality=92, exif=exif, icc_profile=profile)
    heic = {"quality": 40, "tile_size": 512, "enc_params": {"preset": "ultrafast"}, "icc_profile": profile}
    pillow_heif.from_pillow(picture).save(files["HEIC with a colour profile"], exif=exif.tobytes(), **heic)
    for name, file in files.items():
        times = []
        for _ in range(3):
            started = time.perf_counter()
            load_image(file.getvalue())
            times.append(time.perf_counter() - started)
        show(f"48-megapixel {name}, {len(file.getvalue()) / 1e6:.0f} MB", times, "s")


def main():
    with chromium() as browser:
        listening, painted = np.transpose([cold_start(browser) for _ in range(REPEATS)])
        show("Command to listening", listening, "s")
        show("Command to first paint", painted, "s")
        bundled_model(browser)
        resnet18(browser)
    phone_photos()


if __name__ == "__main__":
    main()
