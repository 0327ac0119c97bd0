"""How often the player fails to reach a verdict. Usage: python -m benchmarks.stuck [LOADS [BUSY_PROCESSES]]"""

import sys

from playwright.sync_api import TimeoutError as Timeout

from benchmarks.busy import busy_programs
from tests.browser.harness import SCREEN, chromium, open_attack, serve

LINK = "Attack?image=00010&optimizer=random&hide=model,image,more&seed="
PATIENCE_SECONDS = 30
MOST_STUCK = 20


def is_stuck(page, url):
    """Stop skips the slowed-down replay, once the page has heard that the search is over."""
    page.goto(url)
    try:
        over = page.locator(".note", has_text="Slowed down").or_(page.locator("[data-verdict]"))
        over.wait_for(timeout=1000 * PATIENCE_SECONDS)
        page.locator(".stop").dispatch_event("click")
        page.locator("[data-verdict]").wait_for(timeout=1000 * PATIENCE_SECONDS)
    except Timeout:
        print(f"Stuck at {url}: {page.locator('.banner').all_inner_texts()}", flush=True)
        return True
    return False


def main(loads=300, busy=2):
    stuck = done = 0
    with serve() as server, chromium() as browser:
        page = browser.new_page(viewport=SCREEN)
        open_attack(page, server)
        with busy_programs(busy):
            while done < loads and stuck < MOST_STUCK:
                stuck += is_stuck(page, f"{server.url}/{LINK}{done}")
                done += 1
    print(f"{stuck} of {done} loads stuck, beside {busy} busy processes")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
