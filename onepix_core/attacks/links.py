"""A run's settings as a link's query, and back. A link names a bundled image, and never carries an upload."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from pydantic import TypeAdapter, ValidationError

from onepix_core.attacks.settings import DEFAULT_OPTIMIZER, Settings
from onepix_core.errors import OnepixError, unknown
from onepix_core.images.gallery import cifar_sample, photographs
from onepix_core.optimizers.base import Optimizer
from onepix_core.optimizers.table import make_optimizer

VERSION = "1"
OWN = "set."
"""In front of each of the optimizer's own settings."""
SWITCHES = ("fewest", "robust")
TRACKING = ("utm_", "fbclid", "gclid", "embed")
"""What other sites and Streamlit add to an address."""


@dataclass
class Link:
    model: str | None = None
    image: str | None = None
    optimizer: Optimizer = field(default_factory=lambda: make_optimizer(DEFAULT_OPTIMIZER))
    numbers: dict[str, Any] = field(default_factory=dict)
    target: str | None = None
    auto: bool = False
    fewest: bool = False
    robust: bool = False
    hide: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def link_query(model: str, image: str | None, settings: Settings, target: int | None, hide: Sequence[str] = ()) -> str:
    """Write a link's query. It gives the defaults too, so that the link outlives a change of them."""
    values = {"v": VERSION, "model": model, "image": image, "optimizer": settings.optimizer.name}
    values |= settings.model_dump(include={"pixels", "size", "budget", "seed", "time_limit"})
    values |= {"target": None if target is None else str(target), "fewest": "1" if settings.fewest else None}
    values["robust"] = "1" if settings.robust else None
    values |= {OWN + name: value for name, value in settings.optimizer.model_dump(exclude={"name"}).items()}
    values["hide"] = ",".join(hide) or None
    return urlencode({name: value for name, value in values.items() if value is not None}, safe=",:")


def read_link(
    query: Mapping[str, Sequence[str]], ranges: Mapping[str, tuple[float, float]], controls: Collection[str]
) -> Link:
    """Read a link's query. Numbers must lie in `ranges`; each part that cannot be used is named in `problems`."""
    link = Link()
    if (version := query.get("v", [VERSION])[-1]) != VERSION:
        return Link(problems=[f"It is of version {version[:20]}, and this onepix reads version {VERSION}."])
    name = query.get("optimizer", [DEFAULT_OPTIMIZER])[-1]
    for key in sorted(query, key=lambda key: key != "optimizer"):
        try:
            if len(set(query[key])) > 1:
                raise OnepixError(f"{key} is given more than once.")
            if key.startswith(OWN) and link.optimizer.name == name:
                settings = link.optimizer.model_dump(exclude={"name"}) | {key.removeprefix(OWN): query[key][0]}
                link.optimizer = make_optimizer(name, settings)
            elif key != "v" and not key.startswith((OWN, *TRACKING)):
                _read(link, key, query[key][0].strip(), ranges, controls)
        except OnepixError as error:
            link.problems.append(str(error)[:300])
    return link


def _read(
    link: Link, key: str, text: str, ranges: Mapping[str, tuple[float, float]], controls: Collection[str]
) -> None:
    if (key, text) == ("pixels", "auto"):
        link.auto = True
    elif key in ranges:
        low, high = ranges[key]
        kind = "a whole number" if isinstance(low, int) else "a number"
        if (number := _parsed(type(low), text)) is None or not low <= number <= high:
            raise OnepixError(f"{key} must be {kind} from {low:,} to {high:,}, not '{text}'.")
        link.numbers[key] = number
    elif key in SWITCHES:
        if (on := _parsed(bool, text)) is None:
            raise OnepixError(f"{key} must be 1 or 0, not '{text}'.")
        setattr(link, key, on)
    elif key == "image" and text not in (samples := photographs() | cifar_sample()):
        raise unknown("image", text, samples)
    elif key in ("model", "image", "target"):
        setattr(link, key, text)
    elif key == "optimizer":
        link.optimizer = make_optimizer(text)
    elif key == "hide":
        names = [name.strip() for name in text.split(",") if name.strip()]
        link.hide = [name for name in names if name in controls]
        if strangers := [name for name in names if name not in controls]:
            raise unknown("control to hide", ", ".join(strangers), controls)
    else:
        raise unknown("setting", key, ["model", "image", "optimizer", *ranges, "target", *SWITCHES, "hide"])


def _parsed(kind: type, text: str) -> Any:
    try:
        return TypeAdapter(kind).validate_strings(text)
    except ValidationError:
        return None
