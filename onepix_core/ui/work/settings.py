"""An attack's settings as a visitor chooses them, and with a model and a picture, all that makes a result."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from onepix_core.attacks.settings import DEFAULT_OPTIMIZER, Settings
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import OPTIMIZERS, make_optimizer
from onepix_core.ui.hosting import MAX_TRIES
from onepix_core.ui.work.picture import Picture

if TYPE_CHECKING:
    from onepix_core.models.classifier import Classifier

MAX_SIZE, MAX_SEED = 64, 2**31


def ranges() -> dict[str, tuple[float, float]]:
    """What controls and links accept. The type of a range's ends is that of its setting."""
    return {
        "pixels": (1, 100),
        "size": (1, MAX_SIZE),
        "budget": (1, MAX_TRIES()),
        "seed": (0, MAX_SEED),
        "time_limit": (0.1, 3600.0),
    }


@dataclass(frozen=True)
class Setup:
    """A result keeps the one that made it, and is old once the controls give another."""

    model: str
    picture: Picture
    settings: Settings
    target: int | None = None

    @property
    def options(self) -> dict[str, Any]:
        """For `attack`, which decides by the model whether edits are grey."""
        return {name: value for name, value in self.settings if name != "grey"}

    def has_subject_of(self, other: "Setup") -> bool:
        return (self.model, self.picture.key) == (other.model, other.picture.key)


@dataclass
class ChosenSettings:
    """What the controls show."""

    optimizer: str = DEFAULT_OPTIMIZER
    pixels: int = 1
    auto: bool = False
    """Whether to find the fewest pixels, in place of `pixels`."""
    size: int = 1
    budget: int = field(default_factory=lambda: min(500, MAX_TRIES()))
    seed: int = 0
    time_limit: float | None = None
    fewest: bool = False
    robust: bool = False
    unset: set[str] = field(default_factory=set)
    """The settings that are to be chosen for the model, once it has loaded."""
    plain: dict[str, Any] = field(default_factory=dict)
    """What making the attack robust has replaced, to be put back."""
    target: int | None = None
    tuning: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Optimizers' own settings, by the optimizer's name."""

    def setup(self, model: str, picture: Picture) -> Setup:
        optimizer = make_optimizer(self.optimizer, self.tuning.get(self.optimizer))
        numbers = {name: vars(self)[name] for name in ranges()}
        numbers["pixels"] = "auto" if self.auto else self.pixels
        settings = Settings(optimizer=optimizer, fewest=self.fewest or self.auto, robust=self.robust, **numbers)
        return Setup(model, picture, settings, self.target)

    def take(self, settings: Settings, target: int | None = None) -> None:
        """Show these, as far as the controls can."""
        self.auto = settings.pixels == "auto"
        values = dict(settings, pixels=self.pixels) if self.auto else dict(settings)
        for name, (low, high) in ranges().items():
            setattr(self, name, values[name] and min(max(values[name], low), high))
        self.fewest, self.target = settings.fewest and not self.auto, target
        self.robust, self.unset = settings.robust, set()
        if type(settings.optimizer) in OPTIMIZERS.values():
            self.tune(settings.optimizer)

    def set_robust(self, robust: bool) -> None:
        """A robust attack needs larger edits and more tries than the controls had, so the switch sets those too."""
        self.robust = robust
        if robust:
            self.plain = {name: vars(self)[name] for name in ("auto", "size", "budget")}
            self.auto, self.unset = True, {"size", "budget"}
        else:
            vars(self).update(self.plain or {"size": 1})
            self.plain, self.unset = {}, set()

    def fill_unset(self, model: "Classifier") -> None:
        """As `attack` would."""
        from onepix_core.attacks.defaults import settings_for

        pixels = "auto" if self.auto else self.pixels
        settings = settings_for(model, optimizer=self.optimizer, pixels=pixels, robust=self.robust)
        usual = {"size": settings.size, "budget": min(settings.budget, MAX_TRIES())}
        vars(self).update({name: usual[name] for name in self.unset})
        self.unset = set()

    def tune(self, optimizer: Optimizer) -> None:
        self.optimizer, self.tuning[optimizer.name] = optimizer.name, optimizer.model_dump(exclude={"name"})
