"""From a click on a page's link to its main result, and to the whole page. Usage: python -m benchmarks.switches"""

import statistics

from tests.browser.harness import SCREEN, chromium, serve, settle

SERVERS, LAPS = 3, 3
READING_SECONDS = 8
"""Spent on the home page before the first click."""
MAIN_RESULTS = {
    "Attack": ".player .bar",
    "Inspect": ".board .bar",
    "Race": ".lane",
    "Architectures": ".scroll button",
    "Defences": ".lane",
    "Car colour": ".swatches i",
    "onepix": ".st-key-steps p.step",
}
SWITCH = """async ([name, selector]) => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const shown = () => [document, ...all("div").flatMap((e) => e.shadowRoot ?? [])].flatMap((r) => all(selector, r));
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const busy = () => document.querySelector("[data-test-script-state]").dataset.testScriptState !== "notRunning";
  const undrawn = () => all(".stPlotlyChart").some((chart) => !chart.querySelector(".main-svg"));
  const [old, started] = [new Set(shown()), performance.now()];
  all("a").find((link) => link.innerText.trim() === name).click();
  do await frame(); while (!shown().some((element) => !old.has(element)));
  const main = performance.now() - started;
  while (busy() || undrawn()) await frame();
  return [main / 1000, (performance.now() - started) / 1000];
}"""


def laps(browser):
    with serve() as server:
        page = browser.new_page(viewport=SCREEN)
        page.goto(server.url)
        page.wait_for_timeout(1000 * READING_SECONDS)
        for lap in range(LAPS):
            for name, selector in MAIN_RESULTS.items():
                yield name, lap > 0, page.evaluate(SWITCH, [name, selector])
                settle(page)
                page.wait_for_timeout(500)
        page.close()


def main():
    times = {}
    with chromium() as browser:
        for _ in range(SERVERS):
            for name, again, seconds in laps(browser):
                times.setdefault(name, ([], []))[again].append(seconds)
    print("Page | first visit: main result, whole page | later: main result, whole page")
    for name, visits in times.items():
        cells = (", ".join(f"{statistics.median(each):.2f}" for each in zip(*pairs, strict=True)) for pairs in visits)
        print(name, *cells, sep=" | ")


if __name__ == "__main__":
    main()
