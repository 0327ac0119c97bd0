"""What an audit found about one model under one attack, in numbers and in plain words."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median

from onepix_core.reporting.names import optimizer_title
from onepix_core.reporting.verdict import NOT_SAFE, UNSURE_BELOW
from onepix_core.reporting.wording import count, listed, small_percent
from onepix_core.search.threat import MAX_PIXELS, Threat
from onepix_core.studies.fewest import Fewest, pixels_of
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import cost_of_half, grouped, rate_of, rates_by_class, success_rate
from onepix_core.studies.study import Row, Study

SUSPECT_ACCURACY = 0.5
ROUND_COUNTS = (3, 10, 30, 100, 300)
ANSWERS_SEEN = {"top": "top few scores", "label": "label"}
"""By what a model gives. Of any other, a black-box search sees all the scores."""


@dataclass(frozen=True, repr=False)
class Finding:
    study: Study
    model: str
    threat: Threat
    optimizer: str
    rows: list[Row]

    def __repr__(self) -> str:
        return f"Finding({self.title}: {self.fooled.counted} fooled)"

    @cached_property
    def fooled(self) -> Rate:
        """With "auto", by any number of edits."""
        return success_rate(self.rows)

    @cached_property
    def successes(self) -> list[Row]:
        return [row for row in self.rows if row.success]

    @property
    def auto(self) -> bool:
        return isinstance(self.threat, Fewest)

    @property
    def budget(self) -> int:
        return self.study.plan.budget_of(self.rows[0].cell)

    def within(self, pixels: int) -> Rate:
        """The images fooled by a success with at most this many edits."""
        return rate_of(self.rows, lambda row: row.success and len(row.edits) <= pixels)

    @cached_property
    def half(self) -> int | None:
        """With "auto", the fewest edits that fool half of the images, if any number does."""
        pixels = cost_of_half(self.rows, "pixels") if self.auto else None
        return None if pixels is None else int(pixels)

    @cached_property
    def steps(self) -> dict[Threat, Rate]:
        """With "auto", the rate at one edit, at each round count that fools more, and at the most that were needed."""
        most = max((row.needed or 1 for row in self.rows), default=1)
        steps = {1: self.within(1)}
        for pixels in (*(each for each in ROUND_COUNTS if each < most), most):
            if (rate := self.within(pixels)) not in steps.values():
                steps[pixels] = rate
        return {self.edits(pixels): rate for pixels, rate in steps.items()}

    @property
    def telling_threat(self) -> Threat:
        """With "auto" nearly every image falls in the end, so classes are compared where half do."""
        return self.edits(self.half or max(self.steps).pixels) if self.auto else self.threat

    def edits(self, pixels: int) -> Threat:
        """This many edits of this finding's kind."""
        return Threat(pixels, self.threat.size, self.threat.robust)

    @property
    def strength(self) -> tuple[float, float]:
        """Higher for a search that fools more images, and then for one that needs fewer edits."""
        return self.fooled.share, -fmean(math.log(row.needed or MAX_PIXELS) for row in self.rows)

    @property
    def shows_confidence(self) -> bool:
        return self.study.plan.model(self.model).gives != "label"

    def is_cheap(self, row: Row) -> bool:
        return self.study.clean[row.image, row.model].confidence < UNSURE_BELOW

    @property
    def area(self) -> float:
        """Of robust successes, the median share of the photo that was changed."""
        return median(row.upload.area for row in self.successes if row.upload)

    @property
    def title(self) -> str:
        white_box = " (white-box)" if self.white_box else ""
        return f"{self.model}, {self.threat}, {optimizer_title(self.optimizer)}{white_box}"

    @property
    def sentence(self) -> str:
        plan = self.study.plan
        search = f"within {count(self.budget, 'try', 'tries')} an image by {self.optimizer}, which sees {self._view}"
        uploaded = "After an upload, " * plan.robust
        if self.auto:
            fooled = self.model + ("" if plan.target is None else f" into “{self.target}”")
            if not self.successes:
                fooled += " after an upload" * plan.robust
                return f"No edits were found that fool {fooled}, on {count(self.fooled.total, 'image')}, {search}."
            (one, first), *others = self.steps.items()
            more = (f"{threat} on {rate.counted.partition(' ')[0]}" for threat, rate in others)
            rates = listed([f"{one} fools {fooled} on {first.counted} images", *more])
            half = f"; half fall to {self.half:,} or fewer" if self.half and self.half > 1 else ""
            return f"{uploaded}{rates}{half}. Fewer may exist: these were found {search}."
        goal = "give a wrong answer" if plan.target is None else f"answer “{self.target}”"
        goal += " after an upload" * plan.robust
        return (
            f"Changing at most {self.threat} made {self.model} {goal} on {self.fooled.counted} images "
            f"({self.fooled.percent}; 95% interval {self.fooled.span}), {search}."
        )

    @property
    def effort(self) -> str:
        images = count(self.missed, "image")
        missed = f"On {images} the model was fooled, but the target was missed." if self.missed else ""
        if not self.successes:
            return missed or NOT_SAFE
        tries = count(round(median(row.tries for row in self.successes)), "try", "tries")
        words = [] if self.auto else [f"Half of the successes took {tries} or fewer."]
        if self.threat.robust:
            survival = rate_of(self.rows, lambda row: row.upload.survival if row.upload else 0)
            words.append(f"The median success changed {small_percent(self.area)} of the photo.")
            words.append(f"Failed attacks included, {survival.percent} of the handled copies fooled the model.")
        if self.shows_confidence:
            cheap = f"{sum(map(self.is_cheap, self.successes)):,} of {len(self.successes):,}"
            words.append(f"Cheap wins, where the model was less than {UNSURE_BELOW:.0%} sure to begin with: {cheap}.")
        return " ".join([*words, missed]).rstrip()

    @property
    def missed(self) -> int:
        """The images on which no attack reached the target, but one ended on another wrong class."""
        images = {
            row.image for row in self.rows if row.answer not in (None, self.study.clean[row.image, row.model].label)
        }
        return 0 if self.study.plan.target is None else len(images - {row.image for row in self.successes})

    @property
    def adapted(self) -> str:
        """The settings that the optimizer chose for the defence; empty if none."""
        return ", ".join(f"{name} {value}" for name, value in self.rows[-1].adapted.items())

    @property
    def by_chance(self) -> Rate:
        """Images fooled by one random set of edits, averaged over each image's draws."""
        return rate_of(self.rows, lambda row: row.checks.random_hits / row.checks.random_trials if row.checks else 0)

    def survivors(self, check: str) -> Rate:
        """Of the fooled images that the model still gets right when their clean copy is handled alike."""
        fair = [row for row in self.successes if getattr(row.checks, check) is not None]
        return rate_of(fair, lambda row: getattr(row.checks, check))

    @property
    def by_class(self) -> list[tuple[str, Rate]]:
        most = self.telling_threat.pixels
        rows = [row if len(row.edits) <= most else row.model_copy(update={"success": False}) for row in self.rows]
        return rates_by_class(self.study, rows)

    @property
    def confusions(self) -> list[tuple[tuple[str, str | None], int]]:
        """((true class, answer), images), the commonest first."""
        found = dict.fromkeys((self.study.clean[r.image, r.model].label, r.answer, r.image) for r in self.successes)
        return Counter((label, answer) for label, answer, _ in found).most_common()

    def worst(self, limit: int) -> list[Row]:
        """The successes that needed the fewest edits, then those where the model was surest before and after."""

        def badness(row: Row) -> tuple[int, float]:
            return -(row.needed or 0), self.study.clean[row.image, row.model].confidence * row.confidence

        one_an_image = {row.image: row for row in sorted(self.successes, key=badness)}
        return sorted(one_an_image.values(), key=badness, reverse=True)[:limit]

    def record(self) -> dict[str, object]:
        accuracy, gives = self.study.accuracy(self.model), self.study.plan.model(self.model).gives
        counts = {"half": self.half, "rate_within": {threat.pixels: rate.share for threat, rate in self.steps.items()}}
        return {
            "model": self.model,
            "optimizer": self.optimizer,
            "white_box": self.white_box,
            "sees": "gradients" if self.white_box else gives if gives in ANSWERS_SEEN else "scores",
            "robust": self.threat.robust,
            "pixels": pixels_of(self.threat),
            "size": self.threat.size,
            "budget": self.budget,
            "clean_accuracy": accuracy.share if accuracy.total else None,
            "attacked": self.fooled.total,
            "fooled": self.fooled.hits,
            "rate": self.fooled.share,
            "interval": self.fooled.interval,
            **(counts if self.auto else {}),
            **({"proved": proved.share} if (proved := self.study.proved(self.model)).total else {}),
        }

    @property
    def white_box(self) -> bool:
        return self.study.plan.optimizers[self.optimizer].white_box

    @property
    def answers_seen(self) -> str:
        """What a black-box search gets back from the model."""
        return ANSWERS_SEEN.get(self.study.plan.model(self.model).gives or "", "scores")

    @property
    def _view(self) -> str:
        if self.white_box:
            return "its gradients (white-box)"
        if self.study.plan.model(self.model).censored:
            return f"its {self.answers_seen} and the censor’s threshold"
        return f"its {self.answers_seen} and knows its defence" if self.adapted else f"only its {self.answers_seen}"

    @property
    def target(self) -> object:
        return self.successes[0].answer if self.successes else self.study.plan.target


def findings(study: Study) -> list[Finding]:
    robust = study.plan.robust
    groups = grouped(study.in_order(), lambda row: (row.model, row.threat._replace(robust=robust), row.optimizer))
    order = [model.name for model in study.plan.models]
    found = (Finding(study, *key, rows) for key, rows in groups.items())
    return sorted(found, key=lambda f: (not f.auto, order.index(f.model)))


def strongest(found: Iterable[Finding]) -> list[Finding]:
    """For each model and threat, the optimizer that did best."""
    cases = grouped(found, lambda finding: (finding.model, finding.threat))
    return [max(case, key=lambda finding: finding.strength) for case in cases.values()]


def accuracy_in_words(study: Study, model: str) -> str:
    accuracy = study.accuracy(model)
    unlabelled = sum(clean.model == model and not clean.labelled for clean in study.header.clean)
    words = [f"Clean accuracy of {model}: {accuracy}."] if accuracy.total else []
    if accuracy.total and accuracy.share < SUSPECT_ACCURACY:
        words.append("That is low: check the labels, their order, the input size, the mean and the std.")
    if unlabelled:
        defended = study.plan.model(model).defence
        words.append(
            f"With no label for {count(unlabelled, 'image')}, the clean accuracy of {model} there is unknown, "
            f"and {'the undefended model’s' if defended else 'its own'} answer counts as the truth."
        )
    if (proved := study.proved(model)).total:
        words.append(f"Right, and proved against any one pixel: {proved}.")
    return " ".join(words)
