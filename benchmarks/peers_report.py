"""The Markdown tables and the charts of benchmarks.peers. `results` maps each case to its kept runs."""

import numpy as np
from matplotlib.figure import Figure

from benchmarks import runs
from onepix_core.studies.rates import Rate

STYLES = {"hotspot": ("#d55e00", "-"), "Sparse-RS": ("#0072b2", "--"), "torchattacks": ("#009e73", "-.")}
WHOLE_COLUMNS = ("Case", "Attack", "Fooled (95% interval)", "Last success, at query", "Seconds")
MATCH_COLUMNS = ("Case", "Peer", "Fooled: peer, `hotspot`", "Budget to match", "Seconds: peer, `hotspot`", "Ratio")
CHARTS = {"queries": ("found_at", "Queries to the first success"), "seconds": ("seconds", "Seconds an image")}


def tables(results):
    """Everyone with the whole budget, and then what it takes to match each peer."""
    whole, matches = [], []
    for case, parts in results.items():
        title = f"{case.title}, {case.budget:,} queries"
        whole.append([title, "`hotspot`", *_whole_cells(parts["hotspot"])])
        for index, peer in enumerate(case.peers):
            whole.append(["", parts[peer]["setting"], *_whole_cells(parts[peer]["rows"])])
            matches.append(["" if index else case.title, peer, *_match_cells(parts["hotspot"], parts[peer])])
    return f"{_markdown(WHOLE_COLUMNS, whole)}\n\n{_markdown(MATCH_COLUMNS, matches)}"


def brute_force_line(images, findable, found, queries):
    return (
        f"Brute force over corner colours flips {findable} of the {images} with one pixel, "
        f"and `hotspot` finds {found} of them in {queries} queries."
    )


def draw_charts(results, folder):
    folder.mkdir(parents=True, exist_ok=True)
    columns = min(3, len(results))
    lines = -(-len(results) // columns)
    for name, (cost, label) in CHARTS.items():
        figure = Figure(figsize=(4 * columns, 3.2 * lines), layout="constrained")
        for place, (case, parts) in enumerate(results.items(), 1):
            axes = figure.add_subplot(lines, columns, place)
            for attacker, rows in {"hotspot": parts["hotspot"], **{p: parts[p]["rows"] for p in case.peers}}.items():
                costs = sorted(row[cost] for row in rows if row["found_at"])
                spent = max(row[name] for row in rows)
                shares = 100 * np.array([0, *range(1, len(costs) + 1), len(costs)]) / len(rows)
                colour, dashes = STYLES[attacker]
                ends = [min(costs, default=spent / 10), *costs, spent]
                axes.step(ends, shares, where="post", label=attacker, color=colour, linestyle=dashes)
            axes.set(title=f"{case.title}, {len(rows)} images", xscale="log", xlabel=label, ylabel="% fooled")
            axes.set_ylim(bottom=0)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(which="minor", labelbottom=False)
            axes.grid(alpha=0.25)
            axes.legend(fontsize="small")
        figure.savefig(folder / f"success-by-{name}.png", dpi=90)


def _whole_cells(rows):
    rate, last = Rate(runs.fooled(rows), len(rows)), max(runs.found_ats(rows), default=None)
    return f"{rate.counted} ({rate.span})", f"{last:,}" if last else "", f"{runs.seconds(rows):.1f}"


def _match_cells(ours, peer):
    match, theirs = peer["match"], peer["rows"]
    if not match:
        return f"{runs.fooled(theirs)}, {runs.fooled(ours)}", "Not matched" if runs.fooled(theirs) else "", "", ""
    their_seconds, our_seconds = runs.seconds(theirs), runs.seconds(match["rows"])
    return (
        f"{runs.fooled(theirs)}, {runs.fooled(match['rows'])}",
        f"{match['budget']:,}",
        f"{their_seconds:.1f}, {our_seconds:.1f}",
        f"1/{their_seconds / our_seconds:.1f}"
        if our_seconds < their_seconds
        else f"{our_seconds / their_seconds:.1f}×",
    )


def _markdown(columns, rows):
    head, *body = ("| " + " | ".join(cells) + " |" for cells in (columns, *rows))
    return "\n".join([head, "|---" * len(columns) + "|", *body])
