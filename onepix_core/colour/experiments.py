"""The rows of the study's tables, with the AUC that it reported on its own data."""

from typing import Any, NamedTuple

from onepix_core.colour.card import Experiment
from onepix_core.colour.weightings import WEIGHTINGS

OURS = "The bundled model’s settings"
STUDY_SIZE, STUDY_EPOCHS = 32, 16


class TableRow(NamedTuple):
    title: str
    settings: dict[str, Any]
    reported: float | None

    def experiment(self, epochs: int | None) -> Experiment:
        shared: dict[str, Any] = (
            {"soft": 0, "as_study": True, "input_size": STUDY_SIZE, "epochs": STUDY_EPOCHS} if self.settings else {}
        )
        return Experiment.model_validate(shared | self.settings | ({"epochs": epochs} if epochs else {}))


_BY_WEIGHTS = {"a": 0.844, "b": 0.848, "c": 0.888, "d": 0.879, "e": 0.848, "f": 0.909}
ROWS = {
    "rgb8-softmax": TableRow("RGB-8, softmax", {"scheme": "rgb8", "output": "softmax"}, 0.97),
    "rgb8-sigmoid": TableRow("RGB-8, sigmoid", {"scheme": "rgb8"}, 0.88),
    "lab81-softmax": TableRow("LAB-81, softmax", {"scheme": "lab81", "output": "softmax"}, None),
    "lab810-softmax": TableRow("LAB-810, softmax", {"output": "softmax"}, 0.915),
    "lab810-sigmoid": TableRow("LAB-810, sigmoid", {"weights": "ones"}, 0.846),
    **{f"weights-{key}": TableRow(WEIGHTINGS[key][0], {"weights": key}, auc) for key, auc in _BY_WEIGHTS.items()},
    "soft-41.9": TableRow("Soft labels, width 41.9", {"soft": 41.9}, 0.955),
    "soft-20.9": TableRow("Soft labels, width 20.9", {"soft": 20.9}, 0.946),
    "car-colour": TableRow(OURS, {}, None),
}
