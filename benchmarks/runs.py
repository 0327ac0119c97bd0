"""A run is a row for each image, from attackers.measure. Here runs are summed up, matched and kept."""

import json
from pathlib import Path

OUT = Path("benchmarks/out")


def found_ats(rows):
    return sorted(row["found_at"] for row in rows if row["found_at"])


def fooled(rows):
    return len(found_ats(rows))


def seconds(rows):
    return sum(row["seconds"] for row in rows)


def match(ours, theirs, run_at):
    """The least budget at which `run_at(budget)` really fools as many images as `theirs`, and that run; or None.

    `ours`, our run with the whole budget, says which budgets are worth trying.
    """
    needed = fooled(theirs)
    for budget in sorted(set(found_ats(ours)[needed - 1 :])) if needed else ():
        if fooled(rows := run_at(budget)) >= needed:
            return {"budget": budget, "rows": rows}
    return None


class Kept:
    """Finished work in a JSON file, so that a benchmark resumes after a kill."""

    def __init__(self, file):
        self.file = file
        self.parts = json.loads(file.read_text()) if file.exists() else {}

    def get(self, name, compute, *arguments):
        if name not in self.parts:
            print(f"{self.file.stem}: {name}", flush=True)
            self.parts[name] = compute(*arguments)
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.with_suffix(".partial").write_text(json.dumps(self.parts))
            self.file.with_suffix(".partial").replace(self.file)
        return self.parts[name]
