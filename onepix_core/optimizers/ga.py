"""The genetic algorithm of the few-pixel study (habr.com/ru/articles/932934)."""

from typing import Any, ClassVar, Literal, NoReturn

import numpy as np
from pydantic import Field

from onepix_core.optimizers.base import Optimizer
from onepix_core.search.objective import Objective


class Genetic(Optimizer):
    name: Literal["ga"] = "ga"
    title = "Genetic algorithm"
    explanation = (
        "Fitter candidates are more often chosen as parents, and their children mix their genes and mutate. "
        "The weakest die out and random newcomers take their place."
    )
    study_preset: ClassVar[dict[str, Any]] = {
        "population": 400,
        "leaders": 0.1,
        "survivors": 0.2,
        "newcomers": 0.4,
        "mutation_start": 0.3,
        "mutation_end": 0.01,
    }

    population: int = Field(30, ge=4, le=2000, description="Candidates in each generation.")
    leaders: float = Field(0.1, ge=0, le=0.25, description="The fittest share, which always lives on.")
    survivors: float = Field(0.0, ge=0, le=0.25, description="The share that lives on by roulette.")
    newcomers: float = Field(0.1, ge=0, le=0.5, description="The share replaced by random candidates.")
    mutation_start: float = Field(0.15, ge=0, le=1, description="The chance that a gene mutates, at first.")
    mutation_end: float = Field(0.1, ge=0, le=1, description="The same chance as the budget runs out.")

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        space = objective.space
        leaders, survivors, newcomers = (
            int(share * self.population) for share in (self.leaders, self.survivors, self.newcomers)
        )
        children = self.population - leaders - survivors - newcomers
        population = space.random(self.population, rng)
        margins = objective(population)
        while True:
            fitness = np.exp(margins - margins.max())  # in proportion to f, and safe from underflow
            roulette = fitness / fitness.sum()
            fittest = np.argsort(-margins, kind="stable")[:leaders]
            kept = np.concatenate([fittest, rng.choice(self.population, survivors, p=roulette)])

            mothers, fathers = population[rng.choice(self.population, (2, children), p=roulette)]
            offspring = np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
            spent = objective.queries / objective.limits.budget
            mutation = self.mutation_start + spent * (self.mutation_end - self.mutation_start)
            offspring = np.where(rng.random(offspring.shape) < mutation, space.random(children, rng), offspring)

            fresh = np.concatenate([offspring, space.random(newcomers, rng)])
            population = np.concatenate([population[kept], fresh])
            margins = np.concatenate([margins[kept], objective(fresh)])
