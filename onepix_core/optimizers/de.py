"""Differential evolution (Storn and Price, 1997), on SciPy."""

from typing import Any, ClassVar, Literal, NoReturn

import numpy as np
from pydantic import Field

from onepix_core.errors import OnepixError
from onepix_core.optimizers.base import Optimizer
from onepix_core.search.objective import Objective


class DifferentialEvolution(Optimizer):
    name: Literal["de"] = "de"
    title = "Differential evolution"
    explanation = (
        "Makes each new candidate by adding the difference between two candidates to a third. "
        "The child replaces its parent only if it fools the model more."
    )
    study_preset: ClassVar[dict[str, Any]] = {"population": 400, "strategy": "best1bin"}

    population: int = Field(30, ge=5, le=2000, description="Candidates in each generation.")
    strategy: Literal["best1bin", "rand1bin", "currenttobest1bin"] = Field(
        "best1bin",
        description="Which candidate the difference is added to: the best, a random one, or a blend.",
    )
    mutation: float = Field(0.75, ge=0.05, le=1.7, description="F, the share of the difference that is added.")
    dither: float = Field(0.25, ge=0, le=0.25, description="F varies by up to this much between generations.")
    crossover: float = Field(0.7, ge=0, le=1, description="The chance that a gene takes the new value.")

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        while True:  # SciPy returns once every candidate scores the same; then start afresh
            try:
                self._evolve(objective, rng)
            except RuntimeError as error:  # SciPy puts its own error round the objective's
                if isinstance(own := error.__cause__, OnepixError):
                    raise own from own.__cause__
                raise

    def _evolve(self, objective: Objective, rng: np.random.Generator) -> None:
        from scipy.optimize import differential_evolution

        space = objective.space
        differential_evolution(
            lambda genes: -objective(space.from_genes(genes.T)),
            bounds=[(-0.5, upper + 0.5) for upper in space.gene_upper],
            init=space.random(self.population, rng).reshape(self.population, -1),
            strategy=self.strategy,
            mutation=(max(0.0, self.mutation - self.dither), self.mutation + self.dither),
            recombination=self.crossover,
            maxiter=objective.limits.budget,
            tol=0,  # the default would give up at once on a confident model
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=rng,
        )
