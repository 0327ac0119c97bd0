"""A share of trials, which is never shown without its count and its interval."""

from dataclasses import dataclass
from statistics import NormalDist

Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    hits: float
    """Not a whole number where each trial is a mean over seeds."""
    total: int

    @property
    def share(self) -> float:
        return self.hits / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%. SciPy's takes whole numbers only."""
        middle = self.hits + Z**2 / 2
        reach = Z * (self.hits * (1 - self.share) + Z**2 / 4) ** 0.5
        return max(0.0, (middle - reach) / (self.total + Z**2)), min(1.0, (middle + reach) / (self.total + Z**2))

    @property
    def counted(self) -> str:
        return f"{self.hits:,.1f}".removesuffix(".0") + f" of {self.total:,}"

    @property
    def percent(self) -> str:
        return _percent(self.share)

    @property
    def span(self) -> str:
        return " to ".join(map(_percent, self.interval))

    def __str__(self) -> str:
        return f"{self.counted} ({self.percent}; 95% interval {self.span})"


def _percent(share: float) -> str:
    """Near either end, a decimal keeps a few from reading as none, and nearly all as all."""
    return f"{share:.0%}" if 0.01 <= share < 0.995 or round(share, 9) in (0, 1) else f"{share:.2%}"
