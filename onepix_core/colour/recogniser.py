"""The recogniser: a ResNet-10 on the car box, with one head for colour classes and one for the name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy.special import expit, softmax
from torch import Tensor, nn

from onepix_core.arrays import Pixels
from onepix_core.colour.card import ColourCard, Experiment
from onepix_core.colour.cars import squashed
from onepix_core.colour.lab_space import mean_colour
from onepix_core.colour.reading import Reading, top_colours
from onepix_core.colour.schemes import SCHEMES
from onepix_core.models.car_colour import BUNDLED, name_classifier, name_network
from onepix_core.models.card import NORMALISATION
from onepix_core.models.classifier import Classifier
from onepix_core.models.loading import load_weights

NAME = BUNDLED.name
BATCH = 64


class Heads(nn.Module):
    def __init__(self, features: int, classes: int, names: int, *, names_steer: bool) -> None:
        super().__init__()
        self.colours, self.names, self.names_steer = (
            nn.Linear(features, classes),
            nn.Linear(features, names),
            names_steer,
        )
        nn.init.constant_(self.colours.bias, -np.log(classes))  # nearly every class is absent from a car

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([self.colours(features), self.names(features if self.names_steer else features.detach())], 1)


def network(experiment: Experiment, names: int) -> nn.Sequential:
    *trunk, last = name_network(1)
    assert isinstance(last, nn.Linear)
    classes = len(SCHEMES[experiment.scheme].centres)
    return nn.Sequential(*trunk, Heads(last.in_features, classes, max(1, names), names_steer=not experiment.as_study))


@dataclass(frozen=True)
class Recogniser:
    card: ColourCard
    body: nn.Sequential

    @classmethod
    def load(cls, folder: Path | None = None) -> Self:
        card = ColourCard.read(folder or BUNDLED)
        return cls(card, load_weights(network(card.experiment, len(card.names)), folder or BUNDLED).eval())

    def read(self, cars: Sequence[Pixels]) -> list[Reading]:
        """Recognise the paint of each car. Each picture is one car box, (h, w, 3) of any size."""
        experiment, names, readings = self.card.experiment, self.card.names, []
        scheme, (mean, std) = SCHEMES[experiment.scheme], map(torch.tensor, NORMALISATION)
        for start in range(0, len(cars), BATCH):
            batch = np.stack([squashed(car, experiment.input_size) for car in cars[start : start + BATCH]])
            with torch.inference_mode():
                logits = self.body(((torch.from_numpy(batch) / 255 - mean) / std).permute(0, 3, 1, 2)).double().numpy()
            colours, named = logits[:, : len(scheme.centres)], softmax(logits[:, len(scheme.centres) :], axis=1)
            scores = expit(colours) if experiment.output == "sigmoid" else softmax(colours, axis=1)
            for car, row, shares in zip(batch, scores, named, strict=True):
                top = top_colours(scheme, row, 0 if scheme.has_lightness else float(mean_colour(car)[0]))
                readings.append(Reading(names[shares.argmax()] if names else None, float(shares.max()), row, *top))
        return readings

    @cached_property
    def classifier(self) -> Classifier:
        """The name head alone, to attack: another shade of the same name is no success."""
        return name_classifier(self.body.state_dict(), self.card.names, self.card.experiment.input_size)
