"""Particle swarm optimization (Kennedy and Eberhart, 1995). pyswarms' backend does every step."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock
from types import FunctionType, SimpleNamespace
from typing import Any, ClassVar, Literal, NoReturn

import numpy as np
from pydantic import Field

from onepix_core.optimizers.base import Optimizer
from onepix_core.search.objective import Objective

_LOADING = Lock()


@cache
def load_pyswarms() -> SimpleNamespace:
    """The backend, with the helpers that all searches share.

    Importing it, or making a helper, writes report.log and takes over logging, unless LOG_CFG names other settings.
    """
    with _LOADING:
        users_own = os.environ.get("LOG_CFG")
        os.environ["LOG_CFG"] = str(Path(__file__).with_name("pso_logging.yaml"))
        try:
            import pyswarms.backend.topology

            backend = pyswarms.backend
            edges = {name: backend.BoundaryHandler(name) for name in ("nearest", "periodic")}
            star, speed = backend.topology.Star(), backend.VelocityHandler("unmodified")
        finally:
            del os.environ["LOG_CFG"]
            os.environ.update({"LOG_CFG": users_own} if users_own else {})
    return SimpleNamespace(backend=backend, star=star, edges=edges, speed=speed)


def _drawing_from(rng: np.random.Generator, step: FunctionType) -> Callable[..., Any]:
    """`step`, with `rng` for its `np.random`. On NumPy's global generator, threads would spoil each other's seeds."""
    return FunctionType(step.__code__, step.__globals__ | {"np": SimpleNamespace(random=rng)})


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
        pyswarms, space = load_pyswarms(), objective.space
        backend, compute_velocity = pyswarms.backend, _drawing_from(rng, pyswarms.backend.compute_velocity)
        bounds = (np.full(space.gene_upper.shape, -0.5), space.gene_upper + 0.5)
        span = bounds[1] - bounds[0]
        position = space.random(self.population, rng).reshape(self.population, -1).astype(float)
        pulls = {"w": self.inertia, "c1": self.own_pull, "c2": self.swarm_pull}
        swarm = backend.Swarm(position=position, velocity=rng.uniform(-0.1, 0.1, position.shape) * span, options=pulls)
        swarm.pbest_cost = np.full(self.population, np.inf)
        while True:
            swarm.current_cost = -objective(space.from_genes(swarm.position))
            swarm.pbest_pos, swarm.pbest_cost = backend.compute_pbest(swarm)
            swarm.best_pos, swarm.best_cost = pyswarms.star.compute_gbest(swarm)
            swarm.velocity = compute_velocity(swarm, (-span, span), pyswarms.speed, bounds)
            swarm.position = backend.compute_position(swarm, bounds, pyswarms.edges[self.edges])
