"""A defence wraps a model, and is one. It gives scores, but no gradients."""

from dataclasses import dataclass

from onepix_core.models.classifier import Classifier


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Defended(Classifier):
    inner: Classifier

    @property
    def undefended(self) -> Classifier:
        return self.inner
