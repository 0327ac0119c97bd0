"""All that the app keeps for one visitor. Widgets show it and change it through `parts.binding.bind`."""

from dataclasses import dataclass, field
from typing import Any, Literal

import streamlit as st

from onepix_core.attacks.examples import Example, examples
from onepix_core.attacks.links import Link
from onepix_core.attacks.settings import Settings
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.images.resizing import Resize
from onepix_core.models.registry import DEFAULT_MODEL, OFFERED, is_bundled
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.ui.work.car import CarState
from onepix_core.ui.work.inspection import InspectState
from onepix_core.ui.work.live_race import LiveRace
from onepix_core.ui.work.own_study import OwnStudy
from onepix_core.ui.work.picture import Picture, sample_picture
from onepix_core.ui.work.runs import Run, Runs
from onepix_core.ui.work.scene import Scene
from onepix_core.ui.work.settings import ChosenSettings, Setup

Source = Literal["CIFAR-10", "Photos", "Upload", "Camera"]
FIRST_DEFENCE = "repair"


@dataclass
class State:
    # The controls that Attack, Race and Defences share
    model: str = DEFAULT_MODEL
    picture: Picture = field(default_factory=lambda: sample_picture(examples()[DEFAULT_MODEL].sample))
    source: Source = "CIFAR-10"
    settings: ChosenSettings = field(default_factory=ChosenSettings)
    # Each page's own
    runs: Runs = field(default_factory=Runs)
    racers: list[str] = field(default_factory=lambda: ["hotspot", "de", "pso", "ga"])
    defence: str = FIRST_DEFENCE
    attacker: str = "hotspot"
    wants_duel: bool = False
    """Whether a button elsewhere has asked Defences to attack both."""
    races: dict[str, LiveRace] = field(default_factory=dict)
    """By page."""
    own_studies: dict[str, OwnStudy] = field(default_factory=dict)
    """By kind."""
    car: CarState = field(default_factory=CarState)
    inspect: InspectState = field(default_factory=InspectState)
    # Links, and the look of every page
    followed: dict[str, list[str]] = field(default_factory=dict)
    """The query of the last link, which is followed only once."""
    link: Link | None = None
    """Until its model has loaded and its target can be looked up."""
    hidden: list[str] = field(default_factory=list)
    presenting: bool = False
    problems: list[str] = field(default_factory=list)
    """Met in a callback, for the page to show once."""
    # Kept to save work
    scene: tuple[tuple[str, str], Scene] | None = None
    """With the model's name and the picture's key."""
    fit: Resize | None = None
    widgets: dict[str, tuple[int, Any]] = field(default_factory=dict)
    """Each bound widget's edition, and the value that the browser has."""

    @property
    def setup(self) -> Setup:
        return self.settings.setup(self.model, self.picture)

    @property
    def last_run(self) -> Run | None:
        """The visitor's newest finished attack, from any page."""
        for runs in (self.runs, self.car.runs):
            runs.collect()
        return max(filter(None, (self.runs.last, self.car.runs.last)), key=lambda run: run.began, default=None)

    @property
    def searching(self) -> bool:
        return any(runs.active and runs.active.running for runs in (self.runs, self.car.runs))

    def use_picture(self, picture: Picture) -> None:
        self.picture = picture
        self.source = "CIFAR-10" if picture.key in cifar_sample() else "Photos" if picture.sample else "Upload"

    def use_example(self, model: str, example: Example, optimizer: Optimizer | None = None) -> None:
        self.model = model
        self.use_picture(sample_picture(example.sample))
        numbers = example.model_dump(exclude={"sample", "optimizer"})
        self.settings.take(Settings(optimizer=optimizer or make_optimizer(example.optimizer), **numbers))

    def use_model(self, name: str) -> None:
        """A robust attack stays robust, with dots that suit the new model."""
        if robust := self.settings.robust:
            self.settings.set_robust(False)
        self._use_model(name)
        if name in OFFERED and OFFERED[name].gives == "label":  # the usual optimizers need scores
            self.racers = [each for each, kind in OPTIMIZERS.items() if not kind.needs_scores][::-1]
            self.settings.optimizer = self.attacker = self.inspect.rival = self.racers[0]
        if robust:
            self.settings.set_robust(True)

    def _use_model(self, name: str) -> None:
        """A new model brings its own example, unless the visitor has chosen a picture that suits it."""
        from_small = _is_small(self.model)
        self.model, self.settings.target, key = name, None, self.picture.key
        suggested = key in {example.sample for example in examples().values()}
        if _is_small(name):
            if suggested and key not in cifar_sample():
                self.use_example(name, examples()[DEFAULT_MODEL])
            return
        if name in examples() and (suggested or key in cifar_sample()):
            self.use_example(name, examples()[name])
        elif key in cifar_sample():
            self.use_picture(sample_picture(next(iter(photographs()))))
        if from_small or suggested:
            self.find_fewest(name)

    def find_fewest(self, model: str, *, robust: bool = False) -> None:
        """The settings that fool nearly any photo. A large model seldom falls to a count that is fixed beforehand."""
        optimizer = "guided"
        if model in OFFERED:  # and so PyTorch has been imported
            from onepix_core.attacks.defaults import default_optimizer

            optimizer = default_optimizer(OFFERED[model], "auto")
        self.model, self.settings = model, ChosenSettings(optimizer=optimizer, auto=True)
        self.settings.set_robust(robust)


def _is_small(name: str) -> bool:
    return is_bundled(name) or (name in OFFERED and max(OFFERED[name].input_size) <= 32)


def visitor_state() -> State:
    if "state" not in st.session_state:
        first = State()
        first.use_example(DEFAULT_MODEL, examples()[DEFAULT_MODEL])
        first.use_model(next(iter(OFFERED), DEFAULT_MODEL))
        st.session_state.state = first
    state: State = st.session_state.state
    return state
