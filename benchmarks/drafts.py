"""Would draft scores halve guided's time to success? Usage: python -m benchmarks.drafts IMAGENET_FOLDER

The draft is the windowed network in bfloat16. It shortlists guided's proposals, and counts as a query.
"""

import sys
import time
from functools import lru_cache

import numpy as np
import torch

from benchmarks import data
from onepix_core import attack, load_model
from onepix_core.models.network import copy_module
from onepix_core.optimizers.corner_edits import CornerEdits
from onepix_core.optimizers.guided import Guided
from onepix_core.scoring.edits import paint
from onepix_core.scoring.folding import fold
from onepix_core.scoring.program import Program
from onepix_core.scoring.tape import record
from onepix_core.search.goal import Goal

IMAGES, BUDGET, PIXELS, SIZE = 20, 500, 3, 3
KEPT_SHARE = 0.2


@torch.inference_mode()
def draft_program(model, image):
    network = copy_module(model.network)
    network.body.bfloat16()
    network.normalise = lambda images: model.network.normalise(images).bfloat16()
    tape, _ = record(network.body, network.normalise(image[None]), network.normalise(np.stack([image, image])))
    return Program(network, fold(tape))


def drafting(program, goal):
    class Drafting(Guided):
        def proposer(self, objective, gain_map):
            propose, corners = super().proposer(objective, gain_map), CornerEdits(objective.space)
            rejected = {}

            @lru_cache(maxsize=4)
            def base_of(held):
                return program.base(paint(objective.image, corners.edits(np.array([held], np.int64)), SIZE)[0])

            def shortlist(held, count, excluded):
                key, spare = tuple(held.tolist()), objective.limits.budget - objective.queries
                names = propose(held, count, np.union1d(excluded, np.array(rejected.setdefault(key, []), np.int64)))
                if spare < 2 * count + 4:
                    return names
                objective.queries += len(names)
                candidates = corners.edits(np.column_stack([np.tile(held, (len(names), 1)), names]))
                logits = program.around(base_of(key), paint(objective.image, candidates, SIZE)).float().numpy()
                kept, rest = np.split(names[np.argsort(-goal.margins(logits))], [max(2, int(KEPT_SHARE * count))])
                rejected[key] += rest.tolist()
                return kept

            return shortlist

    return Drafting()


def main(folder):
    model = load_model("resnet18")
    images = data.imagenet(model, folder, IMAGES)
    program, seconds = draft_program(model, images[0][0]), {"exact": {}, "drafts": {}}
    for index, (image, label) in enumerate([images[0], *images]):
        for name, optimizer in (("exact", Guided()), ("drafts", drafting(program, Goal(true_class=label)))):
            started = time.perf_counter()
            result = attack(model, image, optimizer=optimizer, pixels=PIXELS, size=SIZE, budget=BUDGET, device="cpu")
            if result.success and index:  # the first round only warms up
                seconds[name][index] = time.perf_counter() - started
    both = seconds["exact"].keys() & seconds["drafts"].keys()
    for name, times in seconds.items():
        total = sum(map(times.get, both))
        print(f"{name}: {len(times)} of {IMAGES} fooled; {total:.1f} s on the {len(both)} that both fool")


if __name__ == "__main__":
    main(sys.argv[1])
