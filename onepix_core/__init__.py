"""Find the few pixels that fool an image classifier."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from onepix_core.attacks.display import ShownInNotebooks

if TYPE_CHECKING:
    from onepix_core.attacks.attack import attack as attack
    from onepix_core.attacks.result import Result as Result
    from onepix_core.defences.defend import defend as defend
    from onepix_core.defences.defended import suspects as suspects
    from onepix_core.defences.proof import certify as certify
    from onepix_core.errors import OnepixError as OnepixError
    from onepix_core.explain.vulnerability import vulnerability_map as vulnerability_map
    from onepix_core.images.reading import load_image as load_image
    from onepix_core.models.classifier import Classifier as Classifier
    from onepix_core.models.loading import load_model as load_model
    from onepix_core.reporting.audit.running import audit as audit
    from onepix_core.reporting.hardening.running import harden as harden

# PyTorch's threads otherwise spin while they wait, which makes a busy machine crawl. It reads this as it is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# Imported on first use: PyTorch takes seconds, and `--help` and the first paint must not wait for it.
_HOMES = {
    "Classifier": "models.classifier",
    "OnepixError": "errors",
    "Result": "attacks.result",
    "attack": "attacks.attack",
    "audit": "reporting.audit.running",
    "certify": "defences.proof",
    "defend": "defences.defend",
    "harden": "reporting.hardening.running",
    "load_image": "images.reading",
    "load_model": "models.loading",
    "suspects": "defences.defended",
    "vulnerability_map": "explain.vulnerability",
}
__all__ = list(_HOMES)
ShownInNotebooks.draw = lambda record: import_module(f"{__name__}.reporting.notebook").as_html(record)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
