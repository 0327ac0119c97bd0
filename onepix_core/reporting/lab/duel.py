"""One attack on a plain and on a defended model, with the plain one's attack replayed on the defended one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from onepix_core.attacks.result import Result
from onepix_core.models.answers import Answers
from onepix_core.reporting.defences import pointing
from onepix_core.reporting.proof import proof_in_words
from onepix_core.reporting.race import edits_used
from onepix_core.reporting.wording import count, named

if TYPE_CHECKING:
    from onepix_core.defences.proof import Proof
    from onepix_core.models.classifier import Classifier

ONE_IMAGE = "One image proves little; the rates below count."


@dataclass(frozen=True)
class Duel:
    plain: Result
    defended: Result
    replayed: Answers
    """The defended model's answer for the plain model's attacked image."""
    pointing: str
    proof: "Proof | None"
    """For a model with its masking on."""

    @classmethod
    def of(cls, plain: Result, defended: Result, model: "Classifier", proof: "Proof | None" = None) -> Self:
        from onepix_core.defences.defended import suspects

        return cls(plain, defended, model.answer(plain.image), pointing(suspects(model, plain.image)), proof)

    @property
    def replay_fools(self) -> bool:
        return self.defended.goal.outcome(self.replayed) == "fooled" and not self.defended.already_wrong

    @property
    def replay_in_words(self) -> str:
        answer = named(self.defended.labels, self.replayed, brackets=False)
        ending = "Already wrong" if self.defended.already_wrong else "✗ Fooled" if self.replay_fools else "Not fooled"
        return self.pointing or f"{ending}: {answer}"

    @property
    def verdict(self) -> tuple[str, str]:
        """The finding, and what to make of it."""
        plain, defended = self.plain, self.defended
        tries = count(defended.found_at or defended.queries, "try", "tries")
        if plain.already_wrong:
            return "The plain model gets this image wrong untouched; pick another.", ""
        if defended.already_wrong:
            harm = "flags it" if defended.clean.rejected else "gets it wrong"
            return f"With no pixel changed, the defended model {harm}.", f"That is the price of a defence. {ONE_IMAGE}"
        if self.proof and self.proof.holds and (proved := self._verdict_with(self.proof, tries)):
            return proved
        if stopped := [result for result in (plain, defended) if result.stop_reason == "stopped"]:
            fooled = "the plain" if plain.success else "the defended" if defended.success else "neither"
            finding = f"Stopped after {count(stopped[0].queries, 'try', 'tries')}, with {fooled} model fooled so far."
            return finding, "An unfinished attack does not show whether a model holds."
        if defended.success and plain.success and plain.settings.fewest:
            finding = f"The plain model falls to {edits_used(plain)}, and the defended one to {edits_used(defended)}."
            return finding, f"These are the fewest that each search found. {ONE_IMAGE}"
        if defended.success and plain.success and not self.replay_fools:
            lesson = "That is why replaying old attacks flatters a defence."
            return f"The defence stops the old attack, but a new search beats it in {tries}.", f"{lesson} {ONE_IMAGE}"
        if defended.success:
            return (
                f"The defended model is fooled{' too' if plain.success else ', and the plain one is not'}.",
                ONE_IMAGE,
            )
        if plain.success:
            finding = f"The plain model is fooled; the defended one holds for {tries}."
            return finding, f"That does not make it safe: try more pixels, or a larger size. {ONE_IMAGE}"
        return "Neither model was fooled.", "Try more pixels, a larger size or another image."

    def _verdict_with(self, proof: "Proof", tries: str) -> tuple[str, str] | None:
        """For a proved image. None if the proof has no bearing on what happened."""
        defended = self.defended
        if defended.success:
            finding = f"The defended model falls to {edits_used(defended)}, which its proof does not cover."
            return finding, "Only this is proved: no single pixel can change its answer for this image."
        if defended.threat.area > 1:
            return None
        plain = "The plain model is fooled. " if self.plain.success else ""
        finding = proof_in_words(proof, defended.labels)
        return finding, f"{plain}The search on the defended one failed for {tries}, as every one-pixel search must."
