"""What the host has set for the app. The caps are environment variables, so that any way of serving can set them."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from onepix_core.errors import OnepixError

LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Cap(NamedTuple):
    variable: str
    default: int

    def __call__(self) -> int:
        text = os.environ.get(self.variable, str(self.default)).replace(",", "").replace("_", "").strip()
        if not text.isdecimal() or not 0 < int(text) < 10**12:
            raise OnepixError(f"{self.variable} must be a whole number above 0, not '{os.environ[self.variable]}'.")
        return int(text)


MAX_TRIES = Cap("ONEPIX_MAX_TRIES", 100_000)
MAX_STUDY_TRIES = Cap("ONEPIX_MAX_STUDY_TRIES", 1_000_000)
MODEL_MEGABYTES = Cap("ONEPIX_MODEL_MEGABYTES", 1500)
KEEP_SECONDS = Cap("ONEPIX_KEEP_SECONDS", 300)
GRACE_SECONDS = Cap("ONEPIX_GRACE_SECONDS", 30)
CAPS = (MAX_TRIES, MAX_STUDY_TRIES, MODEL_MEGABYTES, KEEP_SECONDS, GRACE_SECONDS)


@dataclass
class Host:
    """Filled in by `onepix app` before the server starts."""

    private: bool = False
    """Whether the app serves this computer alone."""
    address: str | None = None
    """The one that others on the network reach it by."""
    plain_of: dict[str, str] = field(default_factory=dict)
    """For each offered variant, the offered model that it is compared with."""
    lab: bytes | None = None
    """The results of the host's own lab."""


HOST = Host()
