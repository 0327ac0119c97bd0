"""`onepix models`."""

from dataclasses import asdict

from onepix_core.cli.output import JsonOption, emit
from onepix_core.models.registry import MODELS


def models(as_json: JsonOption = False) -> None:
    """List the built-in models. Any pretrained ImageNet model of timm works too, as timm:NAME."""
    for name, record in MODELS.items():
        origin = f"{record.download_mb} MB on first use" if record.download_mb else "bundled"
        text = f"{name:<17}{record.title:<17}{record.data:<10}{origin}"
        emit(as_json, {"name": name, "data": record.data, **asdict(record)}, text)
