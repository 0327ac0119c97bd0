"""Whether an audit passes in CI. A model that is hardly ever right is hardly ever fooled, so that never passes."""

from collections import Counter
from collections.abc import Iterator, Sequence

from onepix_core.reporting.audit.findings import Finding
from onepix_core.reporting.wording import listed
from onepix_core.studies.study import Study


def judged_models(study: Study) -> list[str]:
    """With a defence, only the models behind it."""
    return [model.name for model in study.plan.models if model.defence] or [model.name for model in study.plan.models]


def judged_findings(findings: list[Finding]) -> list[Finding]:
    """Those with fixed pixels if there are any, since "auto" fools nearly every image in the end."""
    return [finding for finding in findings if not finding.auto] or findings


def what_is_judged(findings: list[Finding], models: Sequence[str]) -> str:
    threats = dict.fromkeys(finding.threat for finding in judged_findings(findings) if finding.model in models)
    return f"The gate judged {listed(models)}, at {listed(map(str, threats))}."


def failures(
    study: Study,
    findings: list[Finding],
    models: Sequence[str],
    *,
    fail_above: float | None,
    min_accuracy: float | None,
) -> Iterator[str]:
    """A sentence for each reason that one of `models` fails."""
    for model in models:
        own = (finding for finding in judged_findings(findings) if finding.model == model)
        if not (worst := max(own, key=lambda finding: finding.fooled.share, default=None)):
            yield f"nothing was attacked on {model}."
        elif fail_above is not None and worst.fooled.share > fail_above:
            yield f"{worst.fooled.share:.1%} fooled is above {fail_above:.1%}, on {model}, at {worst.threat}."
        yield from _accuracy_failures(study, model, min_accuracy)


def _accuracy_failures(study: Study, model: str, least: float | None) -> Iterator[str]:
    accuracy = study.accuracy(model)
    classes = Counter(clean.true_class for clean in study.header.clean if clean.model == model and clean.labelled)
    if not classes:
        if least is not None:
            yield f"the accuracy of {model} is unknown, since the images have no labels."
        return
    if least is not None and accuracy.share < least:
        yield f"the clean accuracy of {model}, {accuracy.share:.1%}, is below {least:.1%}."
    commonest = max(classes.values()) / accuracy.total
    if len(classes) == 1:
        yield f"{model} cannot beat always giving the commonest class, as there is only one; add images of another."
    elif accuracy.share < 1 and accuracy.interval[0] <= commonest:
        yield (
            f"{model} is right on {accuracy}, not clearly better than always giving the commonest class "
            f"({commonest:.0%}); check the labels, their order, the input size, the mean and the std."
        )
