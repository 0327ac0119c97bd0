"""An audit for a manager: three questions, each answered in one sentence without the field's terms."""

import os
from dataclasses import dataclass, replace
from functools import cached_property

from onepix_core.reporting.audit.findings import SUSPECT_ACCURACY, Finding, strongest
from onepix_core.reporting.audit.gate import judged_models
from onepix_core.reporting.wording import count, listed, small_percent
from onepix_core.studies.rates import Rate
from onepix_core.studies.statistics import compare, compare_pixels, rate_of
from onepix_core.studies.study import Row, Study

MOST_CASES = 4
LONGEST_NAME = 36
"""With more of either, the page would not fit on one sheet. The later pages have everything."""


@dataclass(frozen=True)
class Answer:
    question: str
    sentence: str
    note: str = ""
    alarming: bool | None = None


@dataclass(frozen=True)
class Summary:
    study: Study
    findings: list[Finding]
    uploads: list[Finding]
    """Those of robust attacks."""
    mismatch: str = ""
    """Why the model does not suit the images, if it does not."""

    @cached_property
    def lead(self) -> Finding:
        """What the three answers are about: the last model, under its first threat and its strongest search."""
        model = judged_models(self.study)[-1]
        return next(finding for finding in strongest(self.findings) if finding.model == model)

    @cached_property
    def rival(self) -> Finding | None:
        """The same model without its defence, or else the first model, under the same kind of attack."""
        lead, names = self.lead, [model.name for model in self.study.plan.models]
        other = names[names.index(lead.model) - 1] if self.study.plan.model(lead.model).defence else names[0]
        alike = (each for each in strongest(self.findings) if each.model == other != lead.model)
        return next(alike, None)

    @cached_property
    def cases(self) -> list[Finding]:
        """Those that the table and the chart show."""
        alike = [each for each in strongest(self.findings) if each.auto == self.lead.auto]
        kept = sorted(alike, key=lambda each: each not in (self.lead, self.rival))[:MOST_CASES]
        return [each for each in alike if each in kept]

    @cached_property
    def names(self) -> dict[str, str]:
        """The models' names, cut to where they start to differ, or whole if two would then be alike."""
        whole = [model.name for model in self.study.plan.models]
        shared = len(os.path.commonprefix(whole))  # noqa: RUF071 (they are names, not paths)
        cut = [short(name, shared - LONGEST_NAME // 2) for name in whole]
        return dict(zip(whole, cut if len(set(cut)) == len(whole) else whole, strict=True))

    def title_of(self, case: Finding) -> str:
        """Only what tells it from the other cases."""
        model = [self.names[case.model]] * (len({each.model for each in self.cases}) > 1 or len(self.cases) == 1)
        threat = str(case.threat).removeprefix("the fewest ")
        return ", ".join(model + [threat] * (len({each.threat for each in self.cases}) > 1))

    def upload_of(self, model: str) -> Finding | None:
        return next((each for each in strongest(self.uploads) if each.model == model), None)

    @property
    def warnings(self) -> list[str]:
        if self.mismatch:
            return [self.mismatch]
        if not self._is_mostly_wrong:
            return []
        right = self.study.accuracy(self.lead.model).counted
        return [f"The model gets only {right} untouched images right, so it may have been set up wrongly."]

    @property
    def comparison(self) -> str:
        """Empty if there is one model under one threat."""
        if self.rival:
            return _models_compared(self.lead, self.rival, self.names)
        if len(self.cases) == 1:
            return ""
        rates = (f"{each.telling_threat} on {_telling_rate(each).counted}" for each in self.cases)
        return f"{self.names[self.lead.model]} is fooled by {listed(rates)} images."

    @property
    def answers(self) -> list[Answer]:
        return [self._can_it_be_fooled(), self._does_it_survive(), self._what_next()]

    @property
    def example(self) -> Row | None:
        """A success in the middle of the order by edits needed, and no cheap win if there is another."""
        wins = [row for row in self.lead.successes if not self.lead.is_cheap(row)] or self.lead.successes
        return sorted(wins, key=lambda row: len(row.edits))[(len(wins) - 1) // 2] if wins else None

    @property
    def _is_mostly_wrong(self) -> bool:
        accuracy = self.study.accuracy(self.lead.model)
        return bool(accuracy.total) and accuracy.share < SUSPECT_ACCURACY

    def _can_it_be_fooled(self) -> Answer:
        lead, question = self.lead, "Can it be fooled, and with how many pixels?"
        fools = self.names[lead.model] if self.rival else "it"
        fools += "" if self.study.plan.target is None else f" into “{short(str(lead.target))}”"
        note = _attacker(lead)
        if (proved := self.study.proved(lead.model)).total:
            note += f" On {proved.counted} images it is right, and it is proved that no single pixel changes that."
        if not lead.successes:
            edits = "no change" if lead.auto else f"no change of {lead.threat}"
            images = count(lead.fooled.total, "image")
            sentence = (
                f"Not in this test: {edits} was found that fools {fools} on {images}, which does not make it safe."
            )
            return Answer(question, sentence, note, alarming=False)
        threat, rate = lead.telling_threat, _telling_rate(lead)
        edits = f"{threat}" if threat.pixels == 1 else f"at most {threat}"
        sentence = f"Yes: changing {edits} fooled {fools} on {_share(lead, rate, threat.pixels)}"
        if lead.fooled != rate:
            everything = f"all {rate.total:,}" if lead.fooled.share == 1 else lead.fooled.counted
            sentence += f", and at most {max(lead.steps)} on {everything}"
        height, width = self.study.plan.model(lead.model).resize.size
        note = f"The model sees {height * width:,} pixels. On other such images, expect {rate.span}. {note}"
        return Answer(question, sentence + ".", note, alarming=True)

    def _does_it_survive(self) -> Answer:
        question = "Does that survive an upload?"
        if not (found := self.upload_of(self.lead.model)):
            return Answer(question, "That was not tested.")
        rate, robust = found.fooled, self.study.plan.robust
        images = "images" if robust or rate.total == self.lead.fooled.total else "images drawn at random"
        note = f"On other such images, expect {rate.span}."
        if not robust and (plain := self.lead.survivors("survives_jpeg")).total:
            note += f" Of the attacks above, which make no allowance for it, {plain.counted} survived one save as JPEG."
        if not found.successes:
            sentence = (
                "Not in this test: dots that keep fooling it after saving, shrinking and cropping were found "
                f"for {rate.counted} {images}, within {count(found.budget, 'try', 'tries')} each."
            )
            return Answer(question, sentence, note, alarming=False)
        sentence = (
            f"{'Yes' if rate.share >= 0.5 else 'Sometimes'}{'' if robust else ', if the attacker plans for it'}: "
            f"dots on about {small_percent(found.area)} of the photo kept fooling it "
            f"after saving, shrinking and cropping, on {_share(found, rate, images=images)}."
        )
        return Answer(question, sentence, note, alarming=True)

    def _what_next(self) -> Answer:
        def answer(sentence: str, how: str = "") -> Answer:
            return Answer("What should we do next?", sentence, how and f"For the engineer: {how}.")

        lead, upload, model = self.lead, self.upload_of(self.lead.model), self.study.plan.model(self.lead.model)
        if self.mismatch:
            return answer("Run the audit again on the model that you really use.", "name it with --model")
        if self._is_mostly_wrong:
            return answer("Check the labels and how the images are prepared, and then run the audit again.")
        if upload and upload.successes:
            careful = "Wherever someone gains from a wrong answer, do not let this model decide alone"
            if any(each.gives == "gradients" for each in (model, self.study.plan.model((self.rival or lead).model))):
                return answer(f"{careful}, and retrain it against such changes.", "onepix harden does that")
            return answer(f"{careful}, and limit how often one user may ask it.")
        if not lead.successes:
            more, how = ("tries", "raise --budget") if lead.auto else ("pixels", "pass --pixels auto")
            return answer(f"Before relying on this, audit it again with more {more}, and whenever it changes.", how)
        if not upload:
            return answer("Find out whether the attack survives an upload, before deciding.", "pass --robust")
        return answer(
            "Compress and resize every image before the model sees it, and test uploads again with more tries.",
            "pass --robust, and raise --budget",
        )


def short(name: str, start: int = 0) -> str:
    """A long name, cut down to the part from `start`."""
    start = max(0, min(start, len(name) - LONGEST_NAME))
    return "…" * (start > 0) + name[start : start + LONGEST_NAME] + "…" * (len(name) > start + LONGEST_NAME)


def _telling_rate(finding: Finding) -> Rate:
    return finding.within(finding.telling_threat.pixels)


def _share(finding: Finding, rate: Rate, pixels: int | None = None, images: str = "images") -> str:
    """As "9 of 12 images (75%, including 2 cheap wins…)", of the successes with at most so many `pixels`."""

    def is_cheap_win(row: Row) -> bool:
        return row.success and (pixels is None or len(row.edits) <= pixels) and finding.is_cheap(row)

    cheap = rate_of(finding.rows, is_cheap_win)
    wins = f"{cheap.counted.partition(' ')[0]} cheap win{'s' * (cheap.hits != 1)}"
    including = f", including {wins} where it was unsure anyway" if cheap.hits else ""
    return f"{rate.counted} {images} ({rate.percent}{including})"


def _attacker(finding: Finding) -> str:
    if finding.white_box:
        return "The attacker had a copy of the model."
    tries = count(finding.budget, "time")
    return f"The attacker could only ask the model, up to {tries} an image, and saw its {finding.answers_seen}."


def _models_compared(last: Finding, first: Finding, names: dict[str, str]) -> str:
    shared = {row.image for row in first.rows} & {row.image for row in last.rows}
    if not shared:
        return f"{names[first.model]} and {names[last.model]} cannot be compared, as no image is right in both."
    pair = [replace(each, rows=[row for row in each.rows if row.image in shared]) for each in (last, first)]
    test = (compare_pixels if last.auto else compare)({each.model: each.rows for each in pair}, last.model, first.model)
    strong, weak = pair[::-1] if test.ahead > test.behind else pair
    ours, theirs = names[strong.model], names[weak.model]
    verdict = f"{ours} is harder to fool than {theirs}"
    if not test.sign:
        verdict = f"{ours} is not clearly harder to fool than {theirs}"
    images = f"of the {count(len(shared), 'image')} that both get right"
    if last.auto and strong.half and weak.half and strong.half > weak.half:
        return f"{verdict}: fooling half {images} takes {strong.telling_threat} against {weak.half:,}."
    if last.auto:
        fewer, more = sorted((test.ahead, test.behind))
        return f"{verdict}: {images}, it takes a larger change on {more:,}, and a smaller one on {fewer:,}."
    ours, theirs = (each.fooled.counted.partition(" ")[0] for each in (strong, weak))
    return f"{verdict}: {images}, {ours} against {theirs} were fooled{'' if last.auto else f' by {last.threat}'}."
