"""The table and the plots of benchmarks.peers."""

import json

import numpy as np
from matplotlib.figure import Figure

from onepix_core.rates import Rate

STYLES = {
    "hotspot": ("#d55e00", "-"),
    "Sparse-RS": ("#0072b2", "--"),
    "Torchattacks": ("#009e73", "-."),
    "Art": ("#cc79a7", ":"),
}


def matching_budget(ours, theirs):
    """The least budget an image with which our runs fool as many images as theirs do with all of it."""
    needed = sum(row["success"] for row in theirs)
    queries = sorted(row["queries"] for row in ours if row["success"])
    return queries[needed - 1] if 0 < needed <= len(queries) else None


def report(cases, out):
    results = {name: json.loads(file.read_text()) for name in cases if (file := out / f"{name}.json").exists()}
    results = {name: rows for name, rows in results.items() if "Sparse-RS" in rows}
    print(
        "| Case | Peer | Peer fooled | hotspot fooled | Budget to match | Peer's seconds | Seconds to match | Ratio |"
    )
    print("|---" * 8 + "|")
    for name, rows in results.items():
        for peer in [key for key in _attackers(rows) if key != "hotspot"]:
            budget = matching_budget(rows["hotspot"], rows[peer])
            cells = [name, peer, _fooled(rows[peer]), _fooled(rows["hotspot"]), budget or "not matched", "", "", ""]
            if matched := rows.get(f"to match {peer}"):
                theirs, ours = _total(rows[peer], "seconds"), _total(matched, "seconds")
                cells[5:] = (
                    f"{theirs:.0f}",
                    f"{ours:.1f} ({_total(matched, 'success')} fooled)",
                    f"1/{theirs / ours:.1f}",
                )
            print("| " + " | ".join(map(str, cells)) + " |")
    if (file := out / "brute-force.json").exists():
        rows = json.loads(file.read_text())["hotspot"]
        print(f"\nBrute force fools {_total(rows, 'findable')} of {len(rows)}; hotspot finds {_total(rows, 'found')}.")
    _plot(results, "queries", out)
    _plot({name: rows for name, rows in results.items() if cases[name].libraries}, "seconds", out)


def _attackers(rows):
    return [key for key in rows if not key.startswith("to match")]


def _total(rows, key):
    return sum(row[key] for row in rows)


def _fooled(rows):
    return str(Rate(_total(rows, "success"), len(rows)))


def _plot(results, cost, out):
    if not results:
        return
    lines = -(-len(results) // 3)
    figure = Figure(figsize=(12, 3.2 * lines), layout="constrained")
    for axes, (name, rows) in zip(figure.subplots(lines, 3).flat, results.items(), strict=False):
        for key in _attackers(rows):
            costs = sorted(row[cost] for row in rows[key] if row["success"])
            ends = [min(row[cost] for row in rows[key]), *costs, max(row[cost] for row in rows[key])]
            shares = 100 * np.array([0, *range(1, len(costs) + 1), len(costs)]) / len(rows[key])
            colour, dashes = STYLES[key.partition("(")[0]]
            axes.step(ends, shares, where="post", label=key, color=colour, linestyle=dashes)
        axes.set(
            title=f"{name}, {len(rows['hotspot'])} images", xscale="log", xlabel=f"{cost} an image", ylabel="% fooled"
        )
        axes.grid(alpha=0.25)
        axes.legend(fontsize="x-small")
    figure.savefig(out / f"success-by-{cost}.png", dpi=90)
