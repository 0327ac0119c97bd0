"""Particle swarm optimization (Kennedy and Eberhart, 1995), on pyswarms' backend.

pyswarms' own loop draws from NumPy's global generator, so threads would spoil each other's seeds.
The velocity update, the only random step, is therefore written here.
"""

import logging.config
from functools import cache
from threading import Lock
from typing import Any, ClassVar, Literal, NoReturn
from unittest.mock import patch

import numpy as np
from pydantic import Field

from onepix_core.optimizers.base import Optimizer
from onepix_core.search.objective import Objective

_IMPORTING = Lock()


@cache
def load_backend() -> Any:
    """pyswarms' reporter writes report.log and replaces the root logger's handlers, from its import on."""
    with _IMPORTING, patch.object(logging.config, "dictConfig"):
        import pyswarms.backend.topology

        pyswarms.utils.Reporter._setup_logger = lambda *_: None
    return pyswarms.backend


class ParticleSwarm(Optimizer):
    name: Literal["pso"] = "pso"
    title = "Particle swarm"
    explanation = (
        "Candidates fly across the image and through the colours like a flock of birds. "
        "Each is pulled towards the best spot that it has seen and the best that any of them has seen."
    )
    study_preset: ClassVar[dict[str, Any]] = {
        "population": 400,
        "inertia": 0.9,
        "own_pull": 0.5,
        "swarm_pull": 0.3,
        "edges": "periodic",
    }

    population: int = Field(30, ge=2, le=2000, description="Particles in the swarm.")
    inertia: float = Field(0.73, ge=0, le=1.2, description="w, the share of its speed that a particle keeps.")
    own_pull: float = Field(1.5, ge=0, le=4, description="c1, the pull towards a particle's own best.")
    swarm_pull: float = Field(1.5, ge=0, le=4, description="c2, the pull towards the swarm's best.")
    edges: Literal["nearest", "periodic"] = Field(
        "nearest", description="A particle that flies out stops at the edge, or comes in at the other side."
    )

    def search(self, objective: Objective, rng: np.random.Generator) -> NoReturn:
        backend, space = load_backend(), objective.space
        bounds = (np.full(space.gene_upper.shape, -0.5), space.gene_upper + 0.5)
        span = bounds[1] - bounds[0]
        position = space.random(self.population, rng).reshape(self.population, -1).astype(float)
        swarm = backend.Swarm(position=position, velocity=rng.uniform(-0.1, 0.1, position.shape) * span)
        swarm.pbest_cost = np.full(self.population, np.inf)
        star, boundary = backend.topology.Star(), backend.BoundaryHandler(self.edges)
        while True:
            swarm.current_cost = -objective(space.from_genes(swarm.position))
            swarm.pbest_pos, swarm.pbest_cost = backend.compute_pbest(swarm)
            swarm.best_pos, swarm.best_cost = star.compute_gbest(swarm)
            own, shared = rng.random((2, *position.shape))
            swarm.velocity = (
                self.inertia * swarm.velocity
                + self.own_pull * own * (swarm.pbest_pos - swarm.position)
                + self.swarm_pull * shared * (swarm.best_pos - swarm.position)
            ).clip(-span, span)
            swarm.position = backend.compute_position(swarm, bounds, boundary)
