"""Choose torchattacks' population, on CIFAR-10 images that are never measured."""

from itertools import islice

from benchmarks import data, runs
from benchmarks.attackers import Task, Torchattacks, measure
from onepix_core import attack

POPULATIONS = (20, 50, 100, 200)
IMAGES = 20


def best_population(model, cifar, pixels, budget, count, out):
    """The one that fools the most of `count` images, and of those the quickest.

    Only images known to be foolable are used: the others take the longest, and tell no two populations apart.
    """
    examples, count = data.cifar(model, cifar, data.CIFAR_TUNING), min(count, IMAGES)
    kept = runs.Kept(out / f"tuning-{pixels}-{count}x{budget}.json")

    def foolable():
        found = (attack(model, image, pixels=pixels, device="cpu").success for image, _ in examples)
        return list(islice((index for index, success in enumerate(found) if success), count))

    def trial(population):
        task = Task(model, [examples[index] for index in kept.get("images", foolable)], pixels, budget)
        return measure(Torchattacks.at_best_batch(task, population), task)

    trials = {population: kept.get(f"population {population}", trial, population) for population in POPULATIONS}
    return max(trials, key=lambda population: (runs.fooled(trials[population]), -runs.seconds(trials[population])))
